#include "core/launch/prepare/fixed_settings.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/config/value_syntax.h"
#include "core/data/clips/audio_fingerprint.h"
#include "core/launch/hf/demands.h"
#include "core/launch/options/config_file.h"
#include "core/launch/workers/rank_info.h"
#include "core/platform/devices/device_choice.h"
#include "core/train/memory/hardware.h"
#include "core/train/schedule/step_schedule.h"

namespace wavtune::launch {
namespace {

Json fixedOptionsOf(const config::Options& options) {
    Json values;
    for (const std::string& name : config::optionsTagged(config::kFixed)) {
        values[name] = options.value(name);
    }
    return values;
}

/// Changes only the options that disagree with `plan`.
void describeBatchPlan(const train::BatchPlan& plan, config::Options& options) {
    options.set("seed", plan.seed);
    options.set("batch_seconds", plan.clipsPerUpdate > 0 ? Json() : Json(plan.secondsPerUpdate));
    const int64_t devices = plan.clipsPerUpdate > 0 ? batchDevicesOf(options) : 1;
    const train::BatchPlan described = train::batchPlanOf(config::RunSettings(options), devices, {});
    if (described.order != plan.order) {
        options.set("group_by_length", false);
        options.set("train_sampling_strategy", plan.order);
    }
    // HF's flags cannot say a number that the devices do not share evenly. They then stay as the run began.
    if (described.clipsPerUpdate != plan.clipsPerUpdate && plan.clipsPerUpdate % devices == 0) {
        options.set("per_device_train_batch_size", plan.clipsPerUpdate / devices);
        options.set("gradient_accumulation_steps", 1);
    }
}

}  // namespace

int64_t batchDevicesOf(const config::Options& options) {
    return options.has("assume_gpus") ? std::ssize(config::parseGpuSizes(options.text("assume_gpus")))
                                      : countBatchDevices(options.text("devices"));
}

train::BatchPlan askedBatchPlan(const config::Options& options, const std::vector<double>& durations) {
    const config::RunSettings settings(options);
    return train::batchPlanOf(settings, settings.batch.clipsPerDevice ? batchDevicesOf(options) : 1,
                              durations);
}

void fixSettings(Job& job) {
    train::TrainingState& state = job.state;
    state.plan = askedBatchPlan(job.options, durationsOf(job.train));
    if (state.plan.clipsPerUpdate == 0) {
        job.options.set("batch_seconds", state.plan.secondsPerUpdate);
    }
    state.fixedOptions = fixedOptionsOf(job.options);
    state.dataFingerprint = fingerprintOf(job.train, job.model.vocabulary);
    state.audioFingerprint = data::audioFingerprintOf(job.train);
}

void restoreFixedSettings(Job& job, Reporter& reporter) {
    Json& fixed = job.state.fixedOptions;
    // A checkpoint of 0.1.0 has only its run's config to tell.
    if (const fs::path config = train::RunFolder(fs::path(job.weightsFolder).parent_path()).config();
        !fixed.is_object() && fs::exists(config)) {
        config::Options begun;
        applyConfigFile(config, begun);
        fixed = fixedOptionsOf(begun);
    }
    const config::Options asked = job.options;
    for (const std::string& name : config::optionsTagged(config::kFixed)) {
        if (fixed.contains(name)) {
            job.options.set(name, fixed.at(name));
        }
    }
    describeBatchPlan(job.state.plan, job.options);
    std::vector<std::string> unused;
    for (const std::string& name : config::optionsTagged(config::kFixed)) {
        if (asked.isGiven(name) && asked.value(name) != job.options.value(name)) {
            unused.push_back(spelledFlag(name, asked.value(name)));
        }
    }
    if (!unused.empty()) {
        reporter.info(
            fmt::format("The run keeps its first model, vocabulary, batch size, order and seed, so it goes "
                        "on without {}.",
                        fmt::join(unused, " ")));
    }
}

void requireSameTrainingData(Job& job, bool holdsOutUnasked) {
    train::TrainingState& state = job.state;
    const auto refuse = [&job](const char* change) {
        throw InputError(
            "{1} changed since {0} was written; restore them, or start a new run with --model_name_or_path "
            "{0}",
            job.weightsFolder, change);
    };
    if (state.dataFingerprint != fingerprintOf(job.train, job.model.vocabulary)) {
        if (holdsOutUnasked) {
            throw InputError(
                "test data may not choose the best model, and a resumed run cannot hold out clips that it "
                "has trained on; give the test data as --test_file, or other clips as --eval_file");
        }
        refuse("the training data or its text options have");
    }
    // A checkpoint of 0.1.0 has none.
    const std::string before = std::exchange(state.audioFingerprint, data::audioFingerprintOf(job.train));
    if (!before.empty() && before != state.audioFingerprint) {
        refuse("the audio files of the training clips have");
    }
}

}  // namespace wavtune::launch
