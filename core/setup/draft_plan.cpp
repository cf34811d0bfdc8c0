#include "core/setup/draft_plan.h"

#include "core/job/model_setup.h"

namespace wavtune {

Plan planDraft(const Options& options, const ModelFacts& model, const DataPreview& data,
               const std::vector<Device>& devices) {
    Json config = model.config;
    config["vocab_size"] = data.classes;
    adaptConfig(options, config, /*trains=*/true);
    return makePlan(options, {ModelConfig(config, "config.json"), data.trainDurations, data.evalDurations},
                    hardwareOf(devices));
}

}  // namespace wavtune
