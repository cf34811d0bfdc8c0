#include "core/setup/draft_plan.h"

#include "core/job/job_plan.h"

namespace wavtune {

Plan planDraft(const Options& options, const ModelFacts& model, const DataPreview& data,
               const std::vector<Device>& devices) {
    Json config = model.config;
    config["vocab_size"] = data.classes;
    overrideRegularisation(options, config);
    return makePlan(options, {ModelConfig(config, "config.json"), data.trainDurations, data.evalDurations},
                    hardwareOf(devices));
}

}  // namespace wavtune
