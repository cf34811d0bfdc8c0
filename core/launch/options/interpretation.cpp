#include "core/launch/options/interpretation.h"

#include "core/base/error.h"
#include "core/config/hf_flags.h"
#include "core/launch/hf/local_corpus.h"
#include "core/launch/hf/recipes.h"
#include "core/launch/hf/translation.h"
#include "core/launch/options/config_file.h"
#include "core/train/schedule/lr_schedule.h"

namespace wavtune::launch {
namespace {

void forgetHfFlags(config::Options& options) {
    const Json given = options.givenFlags();
    for (const auto& [flag, value] : given.items()) {
        if (config::findHfFlag(flag) != nullptr) {
            options.set(flag, nullptr);
        }
    }
    options.set("deepspeed", nullptr);
}

void noteOtherTrackers(const config::Options& options, Reporter& reporter) {
    for (const std::string& name : options.list("report_to")) {
        const std::string tracker = config::lowerCasedAscii(name);
        if (tracker != "tensorboard" && tracker != "wandb" && tracker != "all" && tracker != "none") {
            reporter.warning(
                fmt::format("Nothing is sent to {:.80} (--report_to); the run writes TensorBoard events and "
                            "events.jsonl.",
                            name));
        }
    }
}

/// Throws InputError for options that contradict each other.
void checkSettings(const config::Options& options) {
    const train::LrSchedule checked(config::RunSettings(options).lr, 1);
}

/// Everything but the search for the corpus, which the window can go on without.
void interpretSettings(config::Options& options, const RankCounter& countRanks, Reporter& reporter) {
    Demands demands(options);
    translateHfFlags(demands, reporter);
    if (options.has("deepspeed")) {
        applyDeepSpeed(demands, countRanks, reporter);
    }
    // Or `auto` might choose the very precision that was turned off.
    const Json& given = options.givenFlags();
    if (options.text("precision") == "auto" && !options.isGiven("precision") &&
        (given.value("fp16", Json()) == false || given.value("bf16", Json()) == false)) {
        options.set("precision", "fp32");
    }
    applyRecipe(options, reporter);
    if (options.isGiven("label_column_name") && options.isUntouched("task")) {
        options.set("task", "classification");
    }
    checkEchoingHfFlags(options, reporter);
    checkSettings(options);
    noteOtherTrackers(options, reporter);
    forgetHfFlags(options);
}

}  // namespace

void interpretOptions(config::Options& options, const RankCounter& countRanks, Reporter& reporter) {
    inferRecipe(options, reporter);
    if (options.text("recipe") == "auto") {
        options.set("recipe", "none");
    }
    locateCorpus(options, reporter);
    interpretSettings(options, countRanks, reporter);
}

ImportedOptions importOptions(const fs::path& file, const config::Options& draft, int64_t ranks) {
    ImportedOptions imported{.isDeepSpeed = isDeepSpeedConfig(readJsonObject(file))};
    config::Options& options = imported.options;
    const RankCounter countRanks = [ranks](const config::Options& /*options*/) { return ranks; };
    NoteTaker notes;
    if (imported.isDeepSpeed) {
        options = draft;
        options.inherit();
        options.set("deepspeed", file.string());
        Demands demands(options);
        applyDeepSpeed(demands, countRanks, notes);
        checkSettings(options);
        options.set("deepspeed", nullptr);
    } else {
        applyConfigFile(file, options);
        inferRecipe(options, notes);
        try {
            locateCorpus(options, notes);
        } catch (const InputError& error) {
            notes.warning(error.what());
        }
        interpretSettings(options, countRanks, notes);
    }
    imported.notes = notes.notes();
    return imported;
}

}  // namespace wavtune::launch
