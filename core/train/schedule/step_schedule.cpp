#include "core/train/schedule/step_schedule.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/train/batching/augmentation.h"

namespace wavtune::train {
namespace {

int64_t stepsOfEpochs(double epochs, int64_t updatesPerEpoch) {
    return std::llround(std::ceil(epochs * static_cast<double>(updatesPerEpoch)));
}

/// The default batch size in seconds grows with the square root of the training audio. It matches the
/// window's presets: 120 s for an hour, and 400 s from 11 hours on.
double defaultSecondsPerUpdate(const config::RunSettings& settings, const std::vector<double>& durations) {
    constexpr double kMinSeconds = 30;
    constexpr double kSecondsForAnHour = 120;
    constexpr double kMaxSeconds = 400;
    const std::vector<double> cropped = Augmentation(settings.augmentation).croppedSeconds(durations);
    const double total = std::accumulate(cropped.begin(), cropped.end(), 0.0);
    // It is rounded to 10 s, so that adding a few clips seldom changes it.
    const double seconds = std::clamp(10 * std::round(kSecondsForAnHour * std::sqrt(total / 3600) / 10),
                                      kMinSeconds, kMaxSeconds);
    if (!settings.task.poolsFrames || cropped.empty()) {
        return seconds;
    }
    // A clip has one label however long it is, so a classifier gets 15 to 200 clips.
    const double clips = seconds / 2;
    return std::min(std::ceil(clips * total / static_cast<double>(cropped.size())), kMaxSeconds);
}

}  // namespace

BatchPlan batchPlanOf(const config::RunSettings& settings, int64_t devices,
                      const std::vector<double>& durations) {
    const config::BatchSettings& batch = settings.batch;
    BatchPlan plan{.order = batch.order, .seed = batch.seed};
    if (batch.clipsPerDevice) {
        plan.clipsPerUpdate = *batch.clipsPerDevice * devices * batch.accumulationSteps;
    } else {
        plan.secondsPerUpdate =
            batch.secondsPerUpdate ? *batch.secondsPerUpdate : defaultSecondsPerUpdate(settings, durations);
    }
    return plan;
}

speech::Trained trainedPartOf(const config::FreezeSettings& freeze, bool trains) {
    const bool base = !freeze.trainsAdapters && freeze.loraRank == 0;
    return {.anything = trains,
            .convEncoder = !freeze.freezesConvEncoder,
            .frozenLayers = freeze.frozenLayers,
            .base = base,
            .adapters = base || freeze.trainsAdapters};
}

StepSchedule::StepSchedule(const config::RunSettings& settings, int64_t updatesPerEpoch)
    : updatesPerEpoch_(updatesPerEpoch),
      stepsPerRound_(settings.steps.maxSteps.value_or(stepsOfEpochs(settings.steps.epochs, updatesPerEpoch))),
      totalSteps_(stepsPerRound_ * (1 + settings.steps.selfTrainingRounds)),
      lr_(settings.lr, stepsPerRound_),
      evaluatesOnStart_(settings.steps.evaluatesOnStart),
      logsFirstStep_(settings.steps.logsFirstStep) {
    using enum config::Cadence::Unit;
    const auto intervalOf = [&](config::Cadence cadence) {
        return cadence.unit == Steps ? toSteps(cadence.steps) : cadence.unit == Epoch ? updatesPerEpoch : 0;
    };
    const config::StepSettings& steps = settings.steps;
    headOnlySteps_ = toSteps(steps.headOnlySteps);
    firstEvalStep_ = stepsOfEpochs(steps.evalDelay, steps.evaluation.unit == Epoch ? updatesPerEpoch : 1);
    evalInterval_ = intervalOf(steps.evaluation);
    logInterval_ = intervalOf(steps.logging);
    saveInterval_ = intervalOf(steps.saving);
}

int64_t StepSchedule::toSteps(double amount) const {
    return static_cast<int64_t>(amount < 1 ? std::ceil(amount * static_cast<double>(stepsPerRound_))
                                           : amount);
}

bool StepSchedule::isDue(int64_t step, int64_t interval) const {
    return step % stepsPerRound_ == 0 || (interval > 0 && step % interval == 0);
}

int64_t StepSchedule::evaluationCount() const {
    const int64_t between =
        evalInterval_ > 0 ? std::max<int64_t>(0, totalSteps_ - 1 - firstEvalStep_) / evalInterval_ : 0;
    return (evaluatesOnStart_ ? 1 : 0) + between + 1;
}

bool StepSchedule::evaluatesAt(int64_t step) const {
    return step == 0 ? evaluatesOnStart_ : isDue(step, step < firstEvalStep_ ? 0 : evalInterval_);
}

}  // namespace wavtune::train
