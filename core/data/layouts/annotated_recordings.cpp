// Long recordings, each with an ELAN, TextGrid, SRT or WebVTT file that times what is said.

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/text_file.h"
#include "core/base/unicode.h"
#include "core/data/annotation/tier_choice.h"
#include "core/data/annotation/unchecked_lines.h"
#include "core/data/clips/audio_paths.h"
#include "core/data/layouts/layout.h"

namespace wavtune::data {
namespace {

constexpr int kMaxAnnotationDepth = 4;

/// By extension. Of a recording's several files only the first kind is read, as the others are its exports.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kAnnotationKinds = {
    {{".eaf", "ELAN"}, {".textgrid", "TextGrid"}, {".srt", "SRT"}, {".vtt", "WebVTT"}}};

size_t annotationKindOf(std::string_view name) {
    return std::ranges::find(kAnnotationKinds, extensionOf(name),
                             [](const auto& kind) { return kind.first; }) -
           kAnnotationKinds.begin();
}

bool isSubtitleName(std::string_view name) {
    return extensionOf(name) == ".srt" || extensionOf(name) == ".vtt";
}

class RecordingFinder {
public:
    void add(const fs::path& audio) { byStem_[keyOf(audio.stem())].push_back(audio); }

    /// The recording with that stem in `folder`, else the corpus's only one. Lossless audio comes first.
    fs::path find(const fs::path& stem, const fs::path& folder) const {
        const auto found = byStem_.find(keyOf(stem));
        if (found == byStem_.end()) {
            return {};
        }
        const std::vector<fs::path>& files = found->second;
        const fs::path best = *std::ranges::min_element(files, {}, [&folder](const fs::path& file) {
            const std::string extension = extensionOf(file.native());
            return std::pair(file.parent_path() != folder, extension != ".wav" && extension != ".flac");
        });
        const bool isClear =
            best.parent_path() == folder || std::ranges::all_of(files, [&best](const fs::path& file) {
                return file.parent_path() == best.parent_path();
            });
        return isClear ? best : fs::path();
    }

private:
    static std::string keyOf(const fs::path& stem) { return foldedFileName(stem.native()); }

    std::map<std::string, std::vector<fs::path>> byStem_;
};

struct AnnotatedRecording {
    fs::path audio;
    double origin = 0;
    std::vector<Tier> tiers;
    std::vector<fs::path> files;  ///< for each tier
    /// By the tier's name, the ends of its unchecked intervals, each with its start.
    std::map<std::string, std::map<double, double>> unchecked;

    /// An exported tier of words is as checked as its utterances.
    bool isUnchecked(const std::string& tier, const Interval& interval) const {
        constexpr std::string_view kWords = "words";
        for (const std::string& name :
             {tier, "utterances" + tier.substr(std::min(tier.size(), kWords.size()))}) {
            const auto own = unchecked.find(name);
            if (own != unchecked.end() && (name == tier || tier.starts_with(kWords))) {
                if (const auto next = own->second.upper_bound(interval.start);
                    next != own->second.end() && next->second < interval.end) {
                    return true;
                }
            }
        }
        return false;
    }
};

/// Where an ELAN file's link leads, or to the recording of that name that came along with it.
void followLinks(const std::vector<LinkedMedia>& links, const fs::path& file, const RecordingFinder& finder,
                 AnnotatedRecording& recording) {
    recording.origin = links.empty() ? 0 : links.front().origin;
    for (const LinkedMedia& link : links) {
        for (const fs::path path : link.paths) {
            std::error_code unreadable;
            const fs::path linked = file.parent_path() / path;
            const fs::path audio = fs::is_regular_file(linked, unreadable)
                                       ? linked
                                       : finder.find(path.stem(), file.parent_path());
            if (!audio.empty()) {
                recording.audio = audio;
                recording.origin = link.origin;
                return;
            }
        }
    }
}

void addAnnotation(const fs::path& file, const fs::path& stem, const RecordingFinder& finder,
                   const DataSource& source, Reporter& reporter, AnnotatedRecording& recording) {
    if (fs::file_size(file) > kMaxAnnotationBytes) {
        throw InputError("it is larger than the limit of {} MiB; cut the recording into parts",
                         kMaxAnnotationBytes / kMiB);
    }
    const std::string text = readListingText(file, source, reporter);
    std::vector<Tier> tiers;
    if (isSubtitleName(file.native())) {
        tiers = parseSubtitles(text, file.filename());
        tiers.front().name =
            file.stem() != stem ? file.stem().extension().native().substr(1) : tiers.front().name;
    } else if (extensionOf(file.native()) == ".eaf") {
        ElanDocument document = parseElan(text, file.filename());
        tiers = std::move(document.tiers);
        followLinks(document.media, file, finder, recording);
    } else {
        tiers = parseTextGrid(text, file.filename());
    }
    UncheckedLines unchecked;
    unchecked.addMarksIn(text);
    unchecked.addMarksBeside(file);
    for (Tier& tier : tiers) {
        for (Interval& interval : tier.intervals) {
            if (!interval.text.empty() && unchecked.has(interval.text)) {
                recording.unchecked[tier.name][interval.end] = interval.start;
            }
            interval.text =
                isSubtitleName(file.native()) ? withoutBracketedTags(interval.text) : interval.text;
        }
        if (hasText(tier)) {
            recording.tiers.push_back(std::move(tier));
            recording.files.push_back(file);
        }
    }
}

void addClipsOfTier(const AnnotatedRecording& recording, size_t index, const DataSource& source,
                    Dataset& rows) {
    const Tier& tier = recording.tiers[index];
    const fs::path& file = recording.files[index];
    const std::string speaker = isSubtitleName(file.native()) ? "" : speakerOfTier(tier);
    for (const Interval& interval :
         source.target == config::Target::Label ? tier.intervals : utterancesOf(tier)) {
        if (interval.text.empty()) {
            continue;
        }
        if (interval.start < 0 || interval.end <= interval.start) {
            rows.problems.push_back(
                {file, interval.line,
                 "the interval lacks a time, or does not end after it starts; correct its times"});
            continue;
        }
        Clip& clip = rows.clips.emplace_back(
            Clip{.audio = recording.audio,
                 .offset = recording.origin + interval.start,
                 .duration = interval.end - interval.start,
                 .text = interval.text,
                 .speaker = composed(interval.speaker.empty() ? speaker : interval.speaker),
                 .file = file,
                 .row = interval.line});
        clip.label = source.target == config::Target::Label ? interval.text : "";
        clip.isUnchecked = recording.isUnchecked(tier.name, interval);
        addColumn(clip, "tier", tier.name, source);
    }
}

/// Returns the names of the tiers that it took.
std::vector<std::string> addClipsOf(const AnnotatedRecording& recording, const fs::path& stem,
                                    const DataSource& source, Dataset& rows) {
    std::vector<std::string> names;
    for (const Tier& tier : recording.tiers) {
        names.push_back(tier.name);
        if (std::ranges::count(rows.tiers, tier.name) == 0) {
            rows.tiers.push_back(tier.name);
        }
    }
    if (recording.audio.empty()) {
        throw InputError("its recording was not found; put it beside it, named like {}.wav", stem.string());
    }
    if (names.empty()) {
        throw InputError("it has no interval with text; write what is said in them");
    }
    std::vector<std::string> taken;
    for (const size_t index : chooseTiers(recording.tiers, source.tier)) {
        addClipsOfTier(recording, index, source, rows);
        taken.push_back(names[index]);
    }
    if (taken.empty()) {
        throw InputError("it has no tier '{}' with text; give --tier one of: {:.300}", source.tier,
                         fmt::format("{}", fmt::join(names, ", ")));
    }
    return taken;
}

/// By the folder and stem of their recording. Subtitles may name their language, as in talk.en.vtt.
std::map<fs::path, std::vector<fs::path>> annotationsAt(const fs::path& path, RecordingFinder& finder) {
    const bool isFolder = fs::is_directory(path);
    std::vector<fs::path> files(isFolder ? 0 : 1, path);
    walkFolders(isFolder ? path : path.parent_path(), isFolder ? kMaxAnnotationDepth : 1,
                [&](const FolderNames& folder) {
                    for (const std::string& name : folder.files) {
                        if (isAudioName(name)) {
                            finder.add(folder.path / name);
                        } else if (isFolder && isAnnotationName(name)) {
                            files.push_back(folder.path / name);
                        }
                    }
                    return Walk::Deeper;
                });
    std::ranges::stable_sort(files, {}, [](const fs::path& file) { return annotationKindOf(file.native()); });
    std::map<fs::path, std::vector<fs::path>> groups;
    for (const fs::path& file : files) {
        const bool namesLanguage =
            isSubtitleName(file.native()) && finder.find(file.stem(), file.parent_path()).empty();
        std::vector<fs::path>& group =
            groups[file.parent_path() / (namesLanguage ? file.stem().stem() : file.stem())];
        if (group.empty() || annotationKindOf(group.front().native()) == annotationKindOf(file.native())) {
            group.push_back(file);
        }
    }
    return groups;
}

class AnnotatedRecordingsLayout : public Layout {
public:
    std::vector<Listing> find(const fs::path& path) const override {
        bool found = isAnnotationName(path.native());
        walkFolders(path, kMaxAnnotationDepth, [&found](const FolderNames& folder) {
            found = std::ranges::any_of(folder.files, isAnnotationName);
            return found ? Walk::Stop : Walk::Deeper;
        });
        return found ? splitFoldersOf(path) : std::vector<Listing>();
    }

    Dataset read(const fs::path& path, const DataSource& source, Reporter& reporter) const override {
        RecordingFinder finder;
        const auto groups = annotationsAt(path, finder);
        Dataset rows;
        std::set<std::string_view> kinds;
        std::set<std::string> taken;
        int64_t done = 0;
        for (const auto& [place, files] : groups) {
            reporter.progress({"Reading annotations", ++done, std::ssize(groups), "files"});
            kinds.insert(kAnnotationKinds.at(annotationKindOf(files.front().native())).second);
            try {
                AnnotatedRecording recording{finder.find(place.filename(), place.parent_path())};
                for (const fs::path& file : files) {
                    addAnnotation(file, place.filename(), finder, source, reporter, recording);
                }
                std::ranges::move(addClipsOf(recording, place.filename(), source, rows),
                                  std::inserter(taken, taken.end()));
            } catch (const EncodingError&) {
                throw;  // One option mends every such file, so none is set aside.
            } catch (const InputError& error) {
                rows.problems.push_back({files.front(), 0, printable(error.what())});
            }
        }
        rows.layout = fmt::format("{} annotation", fmt::join(kinds, " and "));
        if (source.tier.empty() && !taken.empty() && taken.size() < rows.tiers.size()) {
            std::vector<std::string> others = rows.tiers;
            std::erase_if(others, [&taken](const std::string& name) { return taken.contains(name); });
            reporter.info(printable(
                fmt::format("Reading the {} {:.200}, and not {:.200}; --tier chooses others.",
                            taken.size() > 1 ? "tiers" : "tier", fmt::format("{}", fmt::join(taken, ", ")),
                            fmt::format("{}", fmt::join(others, ", ")))));
        }
        return rows;
    }
};

}  // namespace

bool isAnnotationName(std::string_view name) {
    return annotationKindOf(name) < kAnnotationKinds.size();
}

const Layout& annotatedRecordingsLayout() {
    static const AnnotatedRecordingsLayout kLayout;
    return kLayout;
}

}  // namespace wavtune::data
