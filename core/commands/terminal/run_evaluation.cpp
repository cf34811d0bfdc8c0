#include "core/commands/terminal/run_evaluation.h"

#include "core/launch/options/config_file.h"
#include "core/launch/prepare/prepare.h"
#include "core/train/run/run_summary.h"

namespace wavtune {

bool isFromRun(const fs::path& folder) {
    std::error_code unreadable;
    return fs::exists(RunFolder(folder).config(), unreadable) ||
           (fs::exists(folder / "config.json", unreadable) &&
            fs::exists(RunFolder(folder / "..").config(), unreadable));
}

Options optionsToEvaluateAgain(const fs::path& folder) {
    const RunFolder own(folder);
    Options saved;
    applyConfigFile(fs::exists(own.config()) ? own.config() : RunFolder(folder / "..").config(), saved);
    Options options;
    for (const OptionSpec& spec : optionTable()) {
        const bool isFurtherSet = spec.name == "eval_sets" || spec.name.starts_with("test_");
        if ((spec.group == OptionGroup::Data && !isFurtherSet) || spec.name == "cache_dir") {
            options.set(spec.name, saved.value(spec.name));
        }
    }
    // A run that is still training, or was stopped, has only its best model or its checkpoints so far.
    std::vector<fs::path> models = modelsIn(own);
    models.insert(models.begin(), folder);
    for (const fs::path& model : models) {
        if (fs::exists(model / "config.json")) {
            options.set("model_name_or_path", model.string());
            return options;
        }
    }
    if (!saved.flag("do_train")) {
        for (const char* name : {"model_name_or_path", "model_revision", "target_language"}) {
            options.set(name, saved.value(name));
        }
    }
    return options;
}

fs::path evaluateGreedily(Options options, RunSupervisor& supervisor) {
    options.set("do_train", false);
    options.set("do_eval", true);
    options.set("beam_width", 1);
    const Job job = prepareJob(options, supervisor);
    supervisor.run(job);
    return job.folder().predictions();
}

}  // namespace wavtune
