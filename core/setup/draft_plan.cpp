#include "core/setup/draft_plan.h"

namespace wavtune {

Plan planDraft(const Options& options, const ModelFacts& model, const DataPreview& data,
               const std::vector<Device>& devices) {
    Json config = model.config;
    config["vocab_size"] = data.classes;
    for (const OptionSpec& spec : optionTable()) {
        if (spec.group == OptionGroup::Regularisation && options.has(spec.name)) {
            config[std::string(spec.name)] = options.value(spec.name);
        }
    }
    return makePlan(options, {ModelConfig(config, "config.json"), data.trainDurations, data.evalDurations},
                    hardwareOf(devices));
}

}  // namespace wavtune
