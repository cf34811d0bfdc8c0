#include "core/data/sources/corpus.h"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/unicode.h"
#include "core/data/clips/choice_needed.h"
#include "core/data/hub/hub_dataset.h"
#include "core/data/layouts/columnar.h"
#include "core/data/layouts/text_pairs.h"

namespace wavtune::data {
namespace {

constexpr int kMaxWrappingFolders = 3;

std::optional<Corpus> firstThatFits(std::initializer_list<const Layout*> layouts, const fs::path& path) {
    for (const Layout* layout : layouts) {
        if (std::vector<Listing> listings = layout->find(path); !listings.empty()) {
            return Corpus{layout, std::move(listings)};
        }
    }
    return std::nullopt;
}

/// These know their files by name, and look into no folder of recordings.
std::optional<Corpus> findByNames(const fs::path& path) {
    return firstThatFits(
        {&commonVoiceLayout(), &spontaneousSpeechLayout(), &fairseqLayout(), &ljSpeechLayout(),
         &sphinxLayout(), &speechCommandsLayout(), &multilingualLibriSpeechLayout()},
        path);
}

Corpus findInFile(const fs::path& file) {
    std::optional<Corpus> corpus = findByNames(file);
    if (!corpus) {
        corpus = firstThatFits(
            {&kaldiLayout(), &libriSpeechLayout(), &columnarLayout(), &annotatedRecordingsLayout()}, file);
    }
    return corpus.value_or(Corpus{&manifestLayout(), {{file}}});
}

/// An unpacked archive wraps its corpus in a folder or two, with at most its papers beside them.
bool onlyWraps(const FolderNames& folder) {
    const auto isPaper = [](const std::string& file) {
        const std::string name = lowerCased(file);
        const auto marks = {"readme", "licen", "copying", ".md", ".pdf", ".zip", ".tar", ".tgz", "thumbs.db"};
        return std::ranges::any_of(
            marks, [&name](const char* mark) { return name.find(mark) != std::string::npos; });
    };
    return folder.subfolders.size() == 1 && std::ranges::all_of(folder.files, isPaper) &&
           splitInName(folder.subfolders.front()) != standardSplitName(folder.subfolders.front());
}

/// A forced aligner leaves a TextGrid beside each transcript, which is the better text.
bool holdsAlignerOutput(const fs::path& path) {
    bool isAligned = false;
    walkFolders(path, 3, [&isAligned](const FolderNames& folder) {
        const auto grid = std::ranges::find(folder.files, ".textgrid", extensionOf);
        isAligned = grid != folder.files.end() &&
                    (!folder.fileLike(fs::path(*grid).replace_extension(".lab")).empty() ||
                     !folder.fileLike(fs::path(*grid).replace_extension(".txt")).empty());
        return grid != folder.files.end() ? Walk::Stop : Walk::Deeper;
    });
    return isAligned;
}

/// Whether more recordings have a text file beside them than the folder has files of another layout.
bool textPairsOutnumber(const fs::path& path, const std::function<bool(const std::string&)>& isOfLayout) {
    int64_t files = 0;
    walkFolders(path, kMaxRecordingDepth + 1, [&](const FolderNames& folder) {
        files += std::ranges::count_if(folder.files, isOfLayout);
        return Walk::Deeper;
    });
    return countUsualPairs(path, files + 1) > files;
}

/// Tables that list no clips, by how near they come. They are read only if nothing else fits, for their
/// error.
using DoubtfulTables = std::map<TableContent, Corpus>;

std::optional<Corpus> unlessDoubtful(std::vector<Listing> tables, const DataSource& source,
                                     DoubtfulTables& doubtful) {
    std::map<fs::path, TableContent> contents;
    TableContent best = TableContent::SomethingElse;
    for (const Listing& table : tables) {
        best = std::min(best, contents[table.file] = contentOfTable(table.file, source));
    }
    if (best != TableContent::Clips) {
        if (!tables.empty()) {
            doubtful.try_emplace(best, Corpus{&manifestLayout(), std::move(tables)});
        }
        return std::nullopt;
    }
    // Configs and results are JSON too. Any other table may be a split with a mistake, which must not vanish.
    std::erase_if(tables, [&](const Listing& table) {
        return table.file.extension() == ".json" && table.hasRows &&
               contents[table.file] == TableContent::SomethingElse;
    });
    return Corpus{&manifestLayout(), std::move(tables)};
}

std::optional<Corpus> findByTables(const fs::path& path, const DataSource& source, DoubtfulTables& doubtful) {
    if (auto corpus = findByNames(path)) {
        return corpus;
    }
    auto tables = unlessDoubtful(manifestLayout().find(path), source, doubtful);
    if (tables && !tables->splits().empty()) {
        return tables;
    }
    auto corpus = firstThatFits({&audiofolderLayout()}, path);
    return corpus ? corpus : tables;
}

/// As at the top of a Common Voice release with several languages.
void refuseSeveralCorpora(const fs::path& path, const DataSource& source) {
    std::vector<Choice> choices;
    std::vector<std::string> names;
    for (const std::string& name : namesIn(path).subfolders) {
        if (DoubtfulTables unused; findByTables(path / name, source, unused)) {
            choices.push_back({.name = printable(name), .folder = path / name});
            names.push_back(choices.back().name);
        }
    }
    if (!choices.empty()) {
        const std::string message = fmt::format(
            "{} holds a corpus in each of its folders {:.600}; name one, as in {}, or join several with +",
            path.string(), fmt::to_string(fmt::join(names, ", ")),
            printable(choices.front().folder.native()));
        throw ChoiceNeeded(message, std::move(choices));
    }
}

/// From the layouts that are surest to those that any corpus might resemble.
std::optional<Corpus> findInFolder(fs::path path, const DataSource& source) {
    DoubtfulTables doubtful;
    for (int unwrapped = 0;; ++unwrapped) {
        if (auto corpus = findByTables(path, source, doubtful)) {
            return corpus;
        }
        const FolderNames names = namesIn(path);
        if (unwrapped == kMaxWrappingFolders || !onlyWraps(names)) {
            break;
        }
        path /= names.subfolders.front();
    }
    if (auto corpus = firstThatFits({&libriSpeechLayout(), &kaldiLayout()}, path)) {
        return corpus;
    }
    if (auto corpus = firstThatFits({&columnarLayout()}, path);
        corpus && !textPairsOutnumber(path, isShardName)) {
        return corpus;
    }
    if (auto corpus = firstThatFits({&timitLayout()}, path)) {
        return corpus;
    }
    if (auto corpus = firstThatFits({&annotatedRecordingsLayout()}, path);
        corpus &&
        (!source.tier.empty() || !(holdsAlignerOutput(path) || textPairsOutnumber(path, isAnnotationName)))) {
        return corpus;
    }
    if (auto corpus = firstThatFits({&textBesideAudioLayout()}, path)) {
        return corpus;
    }
    if (auto corpus = unlessDoubtful(onlyTablesIn(path, source), source, doubtful)) {
        return corpus;
    }
    const bool needsText = source.target == config::Target::Transcript && !source.foldersAreText;
    if (auto corpus = needsText ? firstThatFits({&pairedTextLayout()}, path) : std::nullopt) {
        return corpus;
    }
    if (doubtful.contains(TableContent::AudioWithoutTarget)) {
        return doubtful.begin()->second;
    }
    if (needsText) {
        refuseSeveralCorpora(path, source);
    }
    if (auto corpus = firstThatFits({&classFoldersLayout()}, path);
        corpus && (!needsText || doubtful.empty())) {
        return corpus;
    }
    return doubtful.empty() ? std::nullopt : std::optional(doubtful.begin()->second);
}

/// "12 .wav, 3 .docx"
std::string describeFilesIn(const fs::path& folder) {
    constexpr size_t kKindsShown = 5;
    std::map<std::string, int64_t> counts;
    walkFolders(folder, kMaxRecordingDepth, [&counts](const FolderNames& names) {
        for (const std::string& name : names.files) {
            ++counts[extensionOf(name)];
        }
        return Walk::Deeper;
    });
    std::vector<std::pair<std::string, int64_t>> kinds(counts.begin(), counts.end());
    std::ranges::stable_sort(kinds, std::greater(), [](const auto& kind) { return kind.second; });
    std::vector<std::string> described;
    for (const auto& [extension, count] : std::span(kinds).first(std::min(kinds.size(), kKindsShown))) {
        described.push_back(extension.empty() ? countOf(count, "file") + " without a suffix"
                                              : countOf(count, printable(extension) + " file"));
    }
    return kinds.empty() ? "no files" : fmt::to_string(fmt::join(described, ", "));
}

fs::path folderOfConfig(const DataSource& source) {
    if (source.configName.empty() || source.path.filename() == source.configName) {
        return source.path;
    }
    const fs::path own = source.path / source.configName;
    if (fs::path below = source.path / "data" / source.configName; !fs::exists(own) && fs::exists(below)) {
        return below;
    }
    return source.configName == "default" && !fs::exists(own) ? source.path : own;
}

std::vector<std::string_view> entriesPerDataset(const std::string& list, size_t datasets, const char* what) {
    std::vector<std::string_view> entries = cutAt(list, ',');
    if (entries.size() != 1 && entries.size() != datasets) {
        throw InputError("'{}' lists {} for {}; give one for all, or one for each with commas between",
                         printable(list), countOf(std::ssize(entries), what),
                         countOf(static_cast<int64_t>(datasets), "dataset"));
    }
    entries.resize(datasets, std::string_view(entries.front()));
    return entries;
}

}  // namespace

std::vector<std::string> Corpus::splits() const {
    std::vector<std::string> names;
    for (const Listing& listing : listings) {
        if (listing.hasRows && !listing.split.empty() && std::ranges::count(names, listing.split) == 0) {
            names.push_back(listing.split);
        }
    }
    return names;
}

Corpus findCorpus(const DataSource& source, Reporter& reporter) {
    return isHubDatasetName(source.path) ? findHubCorpus(source, reporter) : findLocalCorpus(source);
}

Corpus findLocalCorpus(const DataSource& source) {
    const fs::path given = folderOfConfig(source);
    std::error_code error;
    const fs::path path = fs::canonical(given, error);
    if (error) {
        throw InputError("cannot read {}: {}; give a manifest or a corpus folder", given.string(),
                         error.message());
    }
    if (!fs::is_directory(path)) {  // A linked manifest means the audio beside the link.
        return findInFile(fs::canonical(fs::absolute(given).parent_path()) / given.filename());
    }
    if (std::optional<Corpus> corpus = findInFolder(path, source)) {
        return *corpus;
    }
    throw InputError(
        "{} holds no corpus in a known layout, and no manifests named like train.csv. It has {}; give the "
        "path of a CSV, TSV or JSON-lines manifest, or put a .txt transcript beside each recording",
        given.string(), describeFilesIn(path));
}

std::vector<DataSource> datasetsOf(const DataSource& source) {
    const std::vector<std::string> paths = splitJoinedPaths(source.path);
    const auto configs = entriesPerDataset(source.configName, paths.size(), "configuration");
    const auto splits = entriesPerDataset(source.split, paths.size(), "split");
    std::vector<DataSource> datasets;
    for (size_t i = 0; i < paths.size(); ++i) {
        if (source.split.empty() || !trimmed(splits[i]).empty()) {
            DataSource& dataset = datasets.emplace_back(source);
            dataset.path = paths[i];
            dataset.configName = trimmed(configs[i]);
            dataset.split = trimmed(splits[i]);
        }
    }
    if (datasets.empty()) {
        throw InputError("'{}' names no split; write one like train", printable(source.split));
    }
    return datasets;
}

}  // namespace wavtune::data
