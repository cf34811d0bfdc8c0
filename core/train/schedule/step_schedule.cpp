#include "core/train/schedule/step_schedule.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/train/batching/augmentation.h"

namespace wavtune {
namespace {

int64_t stepsOfEpochs(double epochs, int64_t updatesPerEpoch) {
    return std::llround(std::ceil(epochs * static_cast<double>(updatesPerEpoch)));
}

/// The square root passes through the window's presets: 120 s for an hour of audio, and 400 s from 11 hours
/// on.
double usualSecondsPerUpdate(const Options& options, const std::vector<double>& durations) {
    constexpr double kLeastSeconds = 30;
    constexpr double kSecondsForAnHour = 120;
    constexpr double kMostSeconds = 400;
    const std::vector<double> heard = Augmentation(options).croppedSeconds(durations);
    const double total = std::accumulate(heard.begin(), heard.end(), 0.0);
    // In tens, so that a few clips more seldom change it.
    const double seconds = std::clamp(10 * std::round(kSecondsForAnHour * std::sqrt(total / 3600) / 10),
                                      kLeastSeconds, kMostSeconds);
    if (options.text("task") != "classification" || heard.empty()) {
        return seconds;
    }
    // A clip has one label however long it is, so a classifier gets 15 to 200 clips.
    const double clips = seconds / 2;
    return std::min(std::ceil(clips * total / static_cast<double>(heard.size())), kMostSeconds);
}

}  // namespace

std::optional<int64_t> clipsPerDeviceOf(const Options& options) {
    if (options.has("batch_seconds")) {
        return std::nullopt;
    }
    if (options.has("per_device_train_batch_size")) {
        return options.integer("per_device_train_batch_size");
    }
    return options.integer("gradient_accumulation_steps") > 1 ? std::optional(kHfClipsPerDevice)
                                                              : std::nullopt;
}

BatchPlan batchPlanOf(const Options& options, int64_t devices, const std::vector<double>& durations) {
    BatchPlan plan{.order = options.flag("group_by_length") ? "group_by_length"
                                                            : options.text("train_sampling_strategy"),
                   .seed = options.integer("seed")};
    if (const std::optional<int64_t> clips = clipsPerDeviceOf(options)) {
        plan.clipsPerUpdate = *clips * devices * options.integer("gradient_accumulation_steps");
    } else {
        plan.secondsPerUpdate = options.has("batch_seconds") ? options.number("batch_seconds")
                                                             : usualSecondsPerUpdate(options, durations);
    }
    return plan;
}

Trained trainedPartOf(const Options& options, bool trains) {
    const bool base = !options.flag("train_adapters") && options.integer("lora_rank") == 0;
    return {.anything = trains,
            .convEncoder = !options.flag("freeze_feature_encoder"),
            .frozenLayers = options.integer("freeze_layers"),
            .base = base,
            .adapters = base || options.flag("train_adapters")};
}

LossScale lossScaleOf(const Options& options, LossScale stored) {
    stored.rules = {
        .isFixed = options.number("loss_scale") > 0,
        .window = options.integer("loss_scale_window"),
        .hysteresis = options.integer("loss_scale_hysteresis"),
        .least = options.has("min_loss_scale") ? options.number("min_loss_scale") : LossScaleRules().least};
    if (stored.rules.isFixed) {
        stored.value = options.number("loss_scale");
    } else if (!stored.isSettled) {
        stored.value = std::exp2(options.number("initial_scale_power"));
    }
    return stored;
}

StepSchedule::StepSchedule(const Options& options, int64_t updatesPerEpoch)
    : updatesPerEpoch_(updatesPerEpoch),
      totalSteps_(options.integer("max_steps") > 0
                      ? options.integer("max_steps")
                      : stepsOfEpochs(options.number("num_train_epochs"), updatesPerEpoch)),
      curve_(options, totalSteps_),
      evaluatesOnStart_(options.flag("eval_on_start")),
      logsFirstStep_(options.flag("logging_first_step")) {
    const auto intervalOf = [&](const std::string& strategy, std::string_view steps) {
        return strategy == "steps"   ? toSteps(options.number(steps))
               : strategy == "epoch" ? updatesPerEpoch
                                     : 0;
    };
    std::string evalStrategy = options.text("eval_strategy");
    if (evalStrategy == "auto") {
        evalStrategy = options.has("eval_steps") ? "steps" : "epoch";
    }
    evalInterval_ = intervalOf(evalStrategy, options.has("eval_steps") ? "eval_steps" : "logging_steps");
    firstEvalStep_ =
        stepsOfEpochs(options.number("eval_delay"), evalStrategy == "epoch" ? updatesPerEpoch : 1);
    headOnlySteps_ = toSteps(options.number("head_only_steps"));
    logInterval_ = intervalOf(options.text("logging_strategy"), "logging_steps");
    saveInterval_ = intervalOf(options.text("save_strategy"), "save_steps");
}

int64_t StepSchedule::toSteps(double amount) const {
    return static_cast<int64_t>(amount < 1 ? std::ceil(amount * static_cast<double>(totalSteps_)) : amount);
}

bool StepSchedule::isDue(int64_t step, int64_t interval) const {
    return step == totalSteps_ || (interval > 0 && step % interval == 0);
}

bool StepSchedule::evaluatesAt(int64_t step) const {
    return step == 0 ? evaluatesOnStart_ : isDue(step, step < firstEvalStep_ ? 0 : evalInterval_);
}

}  // namespace wavtune
