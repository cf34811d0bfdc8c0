#include <algorithm>

#include <fnmatch.h>

#include "core/base/error.h"
#include "core/base/reporter.h"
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

bool matchesCardPattern(const std::string& file, std::string pattern) {
    // `**/` stands for any folders, or none. Without FNM_PATHNAME, so does a star.
    if (const size_t anywhere = pattern.find("**/"); anywhere != std::string::npos) {
        pattern.replace(anywhere, 3, "*");
    }
    return fnmatch(pattern.c_str(), file.c_str(), 0) == 0;
}

/// `data_files` has patterns for training, or {split, path} pairs; one pattern may stand for a list.
std::vector<Listing> shardsOfCard(const Json& config, const std::vector<fs::path>& shards,
                                  const fs::path& root) {
    const fs::path folder = cardText(config, "data_dir");
    const Json files = cardEntry(config, "data_files");
    std::vector<Listing> listings;
    for (const Json& entry : files.is_object() ? Json::array({files}) : files) {
        const Json patterns = entry.is_object() ? cardEntry(entry, "path") : entry;
        for (const fs::path& shard : shards) {
            if (std::ranges::any_of(patterns, [&](const Json& pattern) {
                    return pattern.is_string() &&
                           matchesCardPattern(shard,
                                              (folder / pattern.get<std::string>()).lexically_normal());
                })) {
                listings.push_back({root / shard, entry.is_object() ? cardText(entry, "split") : "train"});
            }
        }
    }
    return listings;
}

Corpus downloadLooseFiles(const HubDataset& hub, const std::string& folder, DataSource source,
                          Reporter& reporter) {
    std::vector<std::string> files;
    for (const std::string& prefix : {folder + '/', "data/" + folder + '/', std::string()}) {
        if (files.empty()) {
            source.path = hub.folder() / prefix;
            std::ranges::copy_if(hub.listing().files, std::back_inserter(files),
                                 [&prefix](const std::string& file) { return file.starts_with(prefix); });
        }
    }
    source.configName.clear();
    int64_t done = 0;
    NoteTaker unheard;  // One bar for all, instead of one for each recording.
    for (const std::string& file : files) {
        reporter.progress({"Downloading the dataset", done++, std::ssize(files), "files"});
        hub.fetch(file, unheard);
    }
    reporter.progress({"Downloading the dataset", done, std::ssize(files), "files"});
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
    if (shards.empty()) {
        if (std::ranges::none_of(hub.listing().files, isAudioName)) {
            throw InputError(
                "{0} has neither Parquet files nor loose recordings, and wavtune runs no loading script; try "
                "the hub's own conversion, {0}@refs/convert/parquet, or download and unpack it",
                name.substr(0, at));
        }
        return downloadLooseFiles(hub, folder, source, reporter);
    }
    std::vector<Listing> listings = shardsOfCard(config, shards, hub.folder());
    return {&columnarLayout(), listings.empty() ? listShards(hub.folder(), shards, folder, name) : listings,
            [hub](const Listing& listing, Reporter& listener) {
                hub.fetch(listing.file.lexically_relative(hub.folder()), listener);
            }};
}

}  // namespace wavtune::data
