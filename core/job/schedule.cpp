#include "core/job/schedule.h"

#include <cmath>
#include <numbers>

namespace wavtune {

BatchPlan batchPlanOf(const Options& options, int64_t ranks) {
    BatchPlan plan{.order = options.flag("group_by_length") ? "group_by_length"
                                                            : options.text("train_sampling_strategy"),
                   .seed = options.integer("seed")};
    if (options.has("batch_seconds")) {
        plan.secondsPerUpdate = options.number("batch_seconds");
    } else {
        plan.clipsPerUpdate = options.integer("per_device_train_batch_size") * ranks *
                              options.integer("gradient_accumulation_steps");
    }
    return plan;
}

Trained trainedPartOf(const Options& options, bool trains) {
    if (!trains) {
        return Trained::Nothing;
    }
    return options.flag("freeze_feature_encoder") ? Trained::AllButConvEncoder : Trained::Everything;
}

Schedule::Schedule(const Options& options, int64_t updatesPerEpoch)
    : updatesPerEpoch_(updatesPerEpoch),
      totalSteps_(options.integer("max_steps")),
      peakRate_(options.number("learning_rate")),
      shape_(options.text("lr_scheduler_type")),
      evaluatesOnStart_(options.flag("eval_on_start")) {
    if (totalSteps_ <= 0) {
        totalSteps_ = std::llround(
            std::ceil(options.number("num_train_epochs") * static_cast<double>(updatesPerEpoch)));
    }
    warmupSteps_ =
        options.number("warmup_steps") > 0
            ? toSteps(options.number("warmup_steps"))
            : std::llround(std::ceil(options.number("warmup_ratio") * static_cast<double>(totalSteps_)));
    logInterval_ = toSteps(options.number("logging_steps"));

    const std::string evalStrategy = options.text("eval_strategy");
    if (evalStrategy == "steps" || (evalStrategy == "auto" && options.has("eval_steps"))) {
        evalInterval_ = options.has("eval_steps") ? toSteps(options.number("eval_steps")) : logInterval_;
    } else if (evalStrategy != "no") {
        evalInterval_ = updatesPerEpoch;
    }
    if (const std::string saveStrategy = options.text("save_strategy"); saveStrategy != "no") {
        saveInterval_ = saveStrategy == "steps" ? toSteps(options.number("save_steps")) : updatesPerEpoch;
    }
}

int64_t Schedule::toSteps(double amount) const {
    return static_cast<int64_t>(amount < 1 ? std::ceil(amount * static_cast<double>(totalSteps_)) : amount);
}

bool Schedule::isDue(int64_t step, int64_t interval) const {
    return step == totalSteps_ || (interval > 0 && step % interval == 0);
}

bool Schedule::evaluatesAt(int64_t step) const {
    return step == 0 ? evaluatesOnStart_ : isDue(step, evalInterval_);
}

double Schedule::learningRate(int64_t step) const {
    const auto done = static_cast<double>(step - 1);
    const auto warmup = static_cast<double>(warmupSteps_);
    if (shape_ == "constant") {
        return peakRate_;
    }
    if (done < warmup) {
        return peakRate_ * done / warmup;
    }
    const double progress = (done - warmup) / std::max(1.0, static_cast<double>(totalSteps_) - warmup);
    if (shape_ == "linear") {
        return peakRate_ * (1 - progress);
    }
    if (shape_ == "polynomial") {
        constexpr double kEndRate = 1e-7;
        return kEndRate + (peakRate_ - kEndRate) * (1 - progress);
    }
    // HF's restarts default to one cycle, which is the plain cosine.
    if (shape_.starts_with("cosine")) {
        return peakRate_ * (1 + std::cos(std::numbers::pi * progress)) / 2;
    }
    if (shape_ == "inverse_sqrt") {
        const double timescale = warmup > 0 ? warmup : 10'000;
        return peakRate_ / std::sqrt((done - warmup + timescale) / timescale);
    }
    return peakRate_;
}

}  // namespace wavtune
