// A folder of recordings for each class. Speech Commands is one such, with lists of the files that are not
// for training.

#include <algorithm>
#include <set>

#include <fmt/core.h>
#include <fmt/ranges.h>

#include "core/base/format.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/data/clips/choice_needed.h"
#include "core/data/layouts/layout.h"

namespace wavtune::data {
namespace {

constexpr int kMaxClassDepth = 3;
constexpr std::pair<const char*, const char*> kCommandLists[] = {{"validation_list.txt", "validation"},
                                                                 {"testing_list.txt", "test"}};

/// `name` is <class>/.../<file>, below `root`.
Clip clipOfClass(const fs::path& root, const fs::path& name) {
    const std::string stem = name.stem();
    const size_t mark = stem.find("_nohash_");
    Clip clip{.audio = root / name, .text = composed(withBytesEscaped(name.begin()->native()))};
    clip.label = clip.text;
    clip.speaker = mark == std::string::npos ? "" : stem.substr(0, mark);
    clip.file = clip.audio;
    return clip;
}

/// Calls `visit` with the name of each of the class's recordings, until it returns false.
template <class Visit>
void forEachOfClass(const fs::path& root, const std::string& label, const Visit& visit) {
    if (label == "_background_noise_") {
        return;
    }
    walkFolders(root / label, kMaxClassDepth, [&](const FolderNames& folder) {
        const fs::path below = folder.path.lexically_relative(root);
        const bool goesOn = std::ranges::all_of(
            folder.files, [&](const std::string& name) { return !isAudioName(name) || visit(below / name); });
        return goesOn ? Walk::Deeper : Walk::Stop;
    });
}

std::vector<Clip> clipsOfClasses(const fs::path& root, const std::set<fs::path>& leftOut = {}) {
    std::vector<Clip> clips;
    for (const std::string& label : namesIn(root).subfolders) {
        forEachOfClass(root, label, [&](const fs::path& name) {
            if (!leftOut.contains(name)) {
                clips.push_back(clipOfClass(root, name));
            }
            return true;
        });
    }
    return clips;
}

class ClassFoldersLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        std::vector<Listing> listings = splitFoldersOf(path);
        std::set<std::string> classes;
        for (const Listing& listing : listings) {
            for (const std::string& label : namesIn(listing.file).subfolders) {
                forEachOfClass(listing.file, label, [&](const fs::path&) {
                    classes.insert(label);
                    return false;
                });
            }
        }
        return classes.size() > 1 ? listings : std::vector<Listing>();
    }

    Dataset read(const fs::path& root, const DataSource& source, Reporter& /*reporter*/) const override {
        if (source.target == config::Target::Transcript && !source.foldersAreText) {
            const std::string names =
                printable(fmt::format("{:.100}", fmt::to_string(fmt::join(namesIn(root).subfolders, ", "))));
            throw ChoiceNeeded(fmt::format("{} has folders of recordings ({}), and no transcripts; put a "
                                           ".txt beside each recording, or give --task classification if the "
                                           "folders are classes, or --folder_names_as_text if "
                                           "their names are what is said",
                                           root.string(), names),
                               {{"The folders are classes", names, {{"task", "classification"}}},
                                {"Their names are what is said", names, {{"folder_names_as_text", true}}}});
        }
        Dataset rows{.layout = "Folder per class", .clips = clipsOfClasses(root)};
        for (const std::string& name : namesIn(root).files) {
            if (isAudioName(name)) {
                rows.problems.push_back({root / name, 0, "it has no class; move it into its class's folder"});
            }
        }
        return rows;
    }
};

class SpeechCommandsLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        std::vector<Listing> listings = {{path, "train"}};
        for (const auto& [name, split] : kCommandLists) {
            if (fs::is_regular_file(path / name)) {
                listings.push_back({path / name, split, hasRowsAfter(path / name, 0)});
            }
        }
        return listings.size() > 1 ? listings : std::vector<Listing>();
    }

    Dataset read(const fs::path& file, const DataSource& source, Reporter& reporter) const override {
        Dataset rows{.layout = "Speech Commands"};
        if (!fs::is_directory(file)) {
            for (const auto& [name, row] : namesListedIn(file, source, reporter)) {
                Clip& clip = rows.clips.emplace_back(clipOfClass(file.parent_path(), name));
                clip.file = file;
                clip.row = row;
            }
            return rows;
        }
        std::set<fs::path> listed;
        for (const auto& [list, split] : kCommandLists) {
            if (fs::is_regular_file(file / list)) {
                for (const auto& [name, row] : namesListedIn(file / list, source, reporter)) {
                    listed.insert(name);
                }
            }
        }
        rows.clips = clipsOfClasses(file, listed);
        return rows;
    }

private:
    static std::vector<std::pair<fs::path, int64_t>> namesListedIn(const fs::path& list,
                                                                   const DataSource& source,
                                                                   Reporter& reporter) {
        std::string text = readListingText(list, source, reporter);
        std::ranges::replace(text, '\\', '/');
        std::vector<std::pair<fs::path, int64_t>> names;
        for (LineReader lines(text, list); lines.next();) {
            names.emplace_back(fs::path(trimmed(lines.line())).lexically_normal(), lines.number());
        }
        return names;
    }
};

}  // namespace

const Layout& classFoldersLayout() {
    static const ClassFoldersLayout kLayout;
    return kLayout;
}

const Layout& speechCommandsLayout() {
    static const SpeechCommandsLayout kLayout;
    return kLayout;
}

}  // namespace wavtune::data
