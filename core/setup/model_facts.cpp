#include "core/setup/model_facts.h"

#include <algorithm>

#include "core/hub/hub_cache.h"
#include "core/network/initial_weights.h"
#include "core/network/model_config.h"
#include "core/network/model_description.h"
#include "core/setup/note_taker.h"

namespace wavtune {
namespace {

std::optional<fs::path> modelAtHand(const ModelSource& source) {
    const fs::path name = source.nameOrPath;
    const bool isHubName = !name.empty() && std::distance(name.begin(), name.end()) <= 2 &&
                           !fs::exists(name) &&
                           std::all_of(name.begin(), name.end(),
                                       [](const fs::path& part) { return isPlainHubName(part.native()); });
    if (isHubName) {
        return HubCache(HubSettings(source).cache, source.nameOrPath).findUsable(source.revision);
    }
    NoteTaker unheard;
    return fetchModel(source, unheard);
}

}  // namespace

ModelSource modelSourceOf(const Options& options) {
    return {options.text("model_name_or_path"), options.text("model_revision"), options.text("cache_dir"),
            options.text("token"), options.text("target_language")};
}

ModelFacts inspectModel(const ModelSource& source) {
    const std::optional<fs::path> folder = modelAtHand(source);
    if (!folder) {
        return {};
    }
    Json config = ModelDescription::load(*folder).config;
    const ModelConfig checked(config, *folder / "config.json");
    return {*folder, std::move(config),
            Vocabulary::load(*folder, storedHeadRows(*openModelWeights(*folder)))};
}

}  // namespace wavtune
