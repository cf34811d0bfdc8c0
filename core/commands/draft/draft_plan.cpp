#include "core/commands/draft/draft_plan.h"

#include "core/launch/prepare/model_setup.h"

namespace wavtune {

MemoryPlan planDraft(const Options& options, const ModelFacts& model, const DataPreview& data,
                     const std::vector<Device>& devices) {
    Json config = model.config;
    config["vocab_size"] = data.classes;
    adaptConfig(options, config, /*trains=*/true);
    return makeMemoryPlan(RunSettings(options),
                          {ModelConfig(config, "config.json"), data.trainDurations, data.evalDurations},
                          hardwareOf(devices));
}

}  // namespace wavtune
