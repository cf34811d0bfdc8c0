#include "core/data/layouts/shards.h"

#include <map>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::data {
namespace {

constexpr std::string_view kDefaultConfig = "default";

struct ShardPlace {
    std::string config;
    std::string split;
};

/// data/train-00000-of-00002.parquet, tr/test/0000.parquet, other/data-00000-of-00001.arrow or
/// corpus-train.arrow
ShardPlace placeOfShard(const fs::path& name) {
    std::string stem = name.stem();
    const size_t of = stem.find("-of-");
    const bool isNumbered = of != std::string::npos;
    stem.erase(std::min(of, stem.size()));
    if (const size_t last = stem.find_last_not_of("0123456789");
        last == std::string::npos || (stem.size() - last > 4 && (stem[last] == '-' || stem[last] == '_'))) {
        stem.erase(last == std::string::npos ? 0 : last);
    }
    const bool isNameless = stem.empty() || stem == "data" || stem == "part";
    fs::path folder = name.parent_path();
    std::string split = splitInName(folder.filename().native());
    if (split.empty() && isNameless && folder.filename() != "data") {
        split = standardSplitName(folder.filename().native());
    }
    if (!split.empty()) {
        folder = folder.parent_path();
    } else if (split = splitInName(stem); split.empty()) {
        split = isNumbered && !isNameless ? standardSplitName(stem) : "train";
    }
    fs::path config;
    for (const fs::path& part : folder) {
        config = part == "data" ? config : config / part;
    }
    return {config.empty() ? std::string(kDefaultConfig) : config.string(), split};
}

}  // namespace

bool isShardName(const std::string& name) {
    const std::string own = fs::path(name).filename();
    return speech::isColumnarFile(own) && !own.starts_with("cache-") && own != "metadata.parquet";
}

std::vector<Listing> listShards(const fs::path& root, const std::vector<fs::path>& names,
                                const std::string& config, const std::string& dataset) {
    std::map<std::string, std::vector<Listing>> byConfig;
    for (const fs::path& name : names) {
        const ShardPlace place = placeOfShard(name);
        byConfig[place.config].push_back({root / name, place.split});
    }
    if (config.empty() && byConfig.size() <= 1) {
        return byConfig.empty() ? std::vector<Listing>() : byConfig.begin()->second;
    }
    const auto chosen = byConfig.find(config.empty() ? std::string(kDefaultConfig) : config);
    if (chosen == byConfig.end()) {
        std::vector<std::string> known;
        known.reserve(byConfig.size());
        for (const auto& [name, listings] : byConfig) {
            known.push_back(name);
        }
        refuseConfig(dataset, config, known);
    }
    return chosen->second;
}

void refuseConfig(const std::string& dataset, const std::string& config,
                  const std::vector<std::string>& known) {
    throw InputError(
        "{} has {}; give --dataset_config_name one of: {:.600}", dataset,
        config.empty() ? "several configurations" : "no configuration '" + printable(config) + "'",
        printable(fmt::format("{}", fmt::join(known, ", "))));
}

}  // namespace wavtune::data
