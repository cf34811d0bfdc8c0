#include "core/demo/demo_recipe.h"

namespace wavtune {

Options demoOptions() {
    Options options;
    options.set("model_name_or_path", "facebook/wav2vec2-base-960h");
    options.set("max_steps", 100);
    options.set("per_device_train_batch_size", 4);
    options.set("group_by_length", true);
    options.set("learning_rate", 1e-4);
    options.set("warmup_ratio", 0.1);
    options.set("eval_on_start", true);
    options.set("eval_steps", 50);
    options.set("metric_for_best_model", "cer");
    options.set("save_strategy", "no");
    // One epoch is too short to overfit, so regularisation would only slow the learning.
    for (const OptionSpec& spec : optionTable()) {
        if (spec.group == OptionGroup::Regularisation && spec.type == OptionType::Number) {
            options.set(spec.name, 0);
        }
    }
    return options;
}

fs::path freshDemoFolder() {
    for (int number = 1;; ++number) {
        fs::path folder = cacheFolder() / "runs" / ("demo-" + std::to_string(number));
        if (!fs::exists(folder)) {
            return folder;
        }
    }
}

}  // namespace wavtune
