#include "core/launch/prepare/model_facts.h"

#include "core/data/hub/hub_cache.h"
#include "core/speech/network/initial_weights.h"
#include "core/speech/network/model_config.h"
#include "core/speech/network/model_description.h"
#include "core/speech/wav2vec2/adapter_files.h"

namespace wavtune {
namespace {

std::optional<fs::path> modelAtHand(const ModelSource& source) {
    if (isHubModelName(source.nameOrPath) && !fs::exists(source.nameOrPath)) {
        return HubCache(HubSettings(source).cache, source.nameOrPath).findUsable(source.revision);
    }
    SilentReporter unheard;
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
    if (!speaksLanguage(*folder, *folder, source.language)) {
        return {*folder, std::move(config)};
    }
    return {*folder, std::move(config),
            Vocabulary::load(*folder, storedHeadRows(*openWeightsFor(*folder, source.language)),
                             source.language)};
}

}  // namespace wavtune
