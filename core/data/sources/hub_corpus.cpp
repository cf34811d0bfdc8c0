#include <algorithm>

#include <fnmatch.h>

#include "core/base/error.h"
#include "core/base/folders.h"
#include "core/base/reporter.h"
#include "core/base/unicode.h"
#include "core/data/hub/hub_dataset.h"
#include "core/data/layouts/columnar.h"
#include "core/data/layouts/layout.h"
#include "core/data/sources/corpus.h"

namespace wavtune::data {
namespace {

Json cardEntry(const Json& object, const char* key) {
    return object.is_object() ? object.value(key, Json()) : Json();
}

std::string cardText(const Json& object, const char* key) {
    const Json entry = cardEntry(object, key);
    return entry.is_null() ? "" : asText(entry);
}

/// Null if the dataset's card has no configurations.
Json configOfCard(const Json& configs, const DataSource& source) {
    if (!configs.is_array() || configs.empty()) {
        return nullptr;
    }
    std::vector<std::string> names;
    for (const Json& config : configs) {
        const std::string& name = names.emplace_back(cardText(config, "config_name"));
        if (source.configName.empty()
                ? configs.size() == 1 || name == "default" || cardEntry(config, "default") == true
                : name == source.configName) {
            return config;
        }
    }
    refuseConfig(source.path, source.configName, names);
}

/// As in fsspec, `*` stays within a folder, and `**` stands for any folders or none.
bool matchesCardPattern(std::string_view file, std::string_view pattern) {
    const std::vector<std::string_view> names = cutAt(file, '/');
    std::vector<bool> reaches(names.size() + 1);  // whether the pattern so far matches so many names
    reaches[0] = true;
    for (const std::string_view part : cutAt(pattern, '/')) {
        std::vector<bool> next(reaches.size());
        for (size_t count = 0; count < next.size(); ++count) {
            next[count] = part == "**" ? reaches[count] || (count > 0 && next[count - 1])
                                       : count > 0 && reaches[count - 1] &&
                                             fnmatch(std::string(part).c_str(),
                                                     std::string(names[count - 1]).c_str(), FNM_PERIOD) == 0;
        }
        reaches = std::move(next);
    }
    return reaches.back();
}

struct CardSplit {
    std::string name;
    std::set<std::string> files;
};

/// `data_files` has patterns for training, or {split, path} pairs; one pattern may stand for a list.
std::vector<CardSplit> splitsOfCard(const Json& config, const std::set<std::string>& files) {
    const fs::path folder = cardText(config, "data_dir");
    const Json entries = cardEntry(config, "data_files");
    std::vector<CardSplit> splits;
    for (const Json& entry : entries.is_object() ? Json::array({entries}) : entries) {
        const std::string name = entry.is_object() ? cardText(entry, "split") : "train";
        if (splits.empty() || splits.back().name != name) {
            splits.push_back({name});
        }
        for (const Json& written : entry.is_object() ? cardEntry(entry, "path") : entry) {
            const std::string pattern = (folder / asText(written)).lexically_normal();
            std::ranges::copy_if(files, std::inserter(splits.back().files, splits.back().files.end()),
                                 [&](const std::string& file) { return matchesCardPattern(file, pattern); });
        }
    }
    std::erase_if(splits, [](const CardSplit& split) { return split.files.empty(); });
    return splits;
}

/// With its final slash; empty for the root.
std::string commonFolderOf(const std::set<std::string>& files) {
    const std::string& first = *files.begin();
    const std::string_view common(first.begin(), std::ranges::mismatch(first, *files.rbegin()).in1);
    return std::string(common.substr(0, common.rfind('/') + 1));
}

bool isHubTableName(const std::string& name) {
    const std::string extension = extensionOf(name);
    return extension == ".csv" || extension == ".tsv" || extension == ".jsonl" ||
           name.ends_with("metadata.parquet");
}

/// Adds what a split needs and its patterns leave out: the metadata above its recordings, or the recordings
/// below its tables.
void completeSplit(CardSplit& split, const std::set<std::string>& files) {
    const fs::path folder = commonFolderOf(split.files);
    if (std::ranges::none_of(split.files, isAudioName)) {
        for (const std::string& prefix : {folder.native(), std::string()}) {
            if (std::ranges::none_of(split.files, isAudioName)) {
                std::ranges::copy_if(
                    files, std::inserter(split.files, split.files.end()),
                    [&](const std::string& file) { return file.starts_with(prefix) && isAudioName(file); });
            }
        }
    }
    for (fs::path above = folder; std::ranges::none_of(split.files, isHubTableName);) {
        for (const char* name : {"metadata.csv", "metadata.jsonl", "metadata.parquet"}) {
            if (files.contains(above / name)) {
                split.files.insert(above / name);
            }
        }
        if (above.empty()) {
            break;
        }
        above = above.parent_path();
    }
}

void downloadFiles(const HubDataset& hub, const std::set<std::string>& files, Reporter& reporter) {
    /// One bar for all, instead of one for each recording.
    struct WithoutBars : SilentReporter {
        explicit WithoutBars(Reporter& outer) : listener(outer) {}
        void info(const std::string& message) override { listener.info(message); }
        void warning(const std::string& message) override { listener.warning(message); }
        Reporter& listener;
    } quiet(reporter);
    int64_t done = 0;
    for (const std::string& file : files) {
        reporter.progress({"Downloading the dataset", done++, std::ssize(files), "files"});
        hub.fetch(file, quiet);
    }
    reporter.progress({"Downloading the dataset", done, std::ssize(files), "files"});
}

Corpus downloadSplitsOfCard(const HubDataset& hub, std::vector<CardSplit> splits, DataSource source,
                            Reporter& reporter) {
    const fs::path root = fs::canonical(hub.folder());
    source.configName.clear();
    Corpus corpus;
    for (CardSplit& split : splits) {
        completeSplit(split, hub.listing().files);
        downloadFiles(hub, split.files, reporter);
        std::vector<std::string> places;
        std::ranges::copy_if(split.files, std::back_inserter(places), isHubTableName);
        for (const std::string& place : places.empty() ? std::vector{commonFolderOf(split.files)} : places) {
            source.path = root / place;
            const Corpus part = findLocalCorpus(source);
            corpus.layout = part.layout;
            for (const Listing& listing : part.listings) {
                corpus.listings.push_back({listing.file, split.name, listing.hasRows});
            }
        }
    }
    // A table may list other splits' recordings too, and the cache may hold them.
    corpus.leavesOut = [root, splits = std::move(splits), files = hub.listing().files](const Listing& listing,
                                                                                       const Clip& clip) {
        const std::string name =
            (listing.file.parent_path() / clip.audio).lexically_normal().lexically_relative(root);
        return files.contains(name) && std::ranges::none_of(splits, [&](const CardSplit& split) {
                   return split.name == listing.split && split.files.contains(name);
               });
    };
    return corpus;
}

Corpus downloadLooseFiles(const HubDataset& hub, const std::string& folder, DataSource source,
                          Reporter& reporter) {
    std::set<std::string> files;
    for (const std::string& prefix : {folder + '/', "data/" + folder + '/', std::string()}) {
        if (files.empty()) {
            source.path = hub.folder() / prefix;
            std::ranges::copy_if(hub.listing().files, std::inserter(files, files.end()),
                                 [&prefix](const std::string& file) { return file.starts_with(prefix); });
        }
    }
    source.configName.clear();
    downloadFiles(hub, files, reporter);
    return findLocalCorpus(source);
}

}  // namespace

Corpus findHubCorpus(const DataSource& source, Reporter& reporter) {
    const std::string& name = source.path.native();
    const size_t at = name.find('@');
    const HubDataset hub({name.substr(0, at), at == std::string::npos ? "main" : name.substr(at + 1),
                          source.cacheDir, source.token},
                         reporter);
    const Json config = configOfCard(hub.listing().configs, source);
    const std::string folder =
        cardText(config, "data_dir").empty() ? source.configName : cardText(config, "data_dir");
    std::vector<fs::path> shards;
    std::ranges::copy_if(hub.listing().files, std::back_inserter(shards), isShardName);
    const std::vector<CardSplit> splits = splitsOfCard(config, hub.listing().files);
    if (splits.empty() && !cardEntry(config, "data_files").is_null()) {
        throw InputError(
            "{} has none of the files that its card gives for the configuration '{}'; choose another, or "
            "download it and give the folder",
            name, printable(cardText(config, "config_name")));
    }
    std::vector<Listing> listings;
    for (const CardSplit& split : splits) {
        for (const std::string& file : split.files) {
            if (isShardName(file)) {
                listings.push_back({hub.folder() / file, split.name});
            }
        }
    }
    markPartialSplits(listings, hub.folder(), shards);
    if (splits.empty() ? shards.empty() : listings.empty()) {
        if (std::ranges::none_of(hub.listing().files, isAudioName)) {
            throw InputError(
                "{0} has neither Parquet files nor loose recordings, and wavtune runs no loading script; try "
                "the hub's own conversion, {0}@refs/convert/parquet, or download and unpack it",
                name.substr(0, at));
        }
        return splits.empty() ? downloadLooseFiles(hub, folder, source, reporter)
                              : downloadSplitsOfCard(hub, splits, source, reporter);
    }

    return {&columnarLayout(), listings.empty() ? listShards(hub.folder(), shards, folder, name) : listings,
            [hub](const Listing& listing, Reporter& listener) {
                hub.fetch(listing.file.lexically_relative(hub.folder()), listener);
            }};
}

}  // namespace wavtune::data
