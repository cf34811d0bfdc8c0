#include "core/train/run/health.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "core/base/error.h"
#include "core/train/run/ranking.h"

namespace wavtune::train {
namespace {

// A healthy model predicts the blank for 40 to 90 % of the frames, depending on the length of the pauses.
constexpr double kCollapsedBlankShare = 0.98;
constexpr int64_t kBlankUpdatesBeforeWarning = 5;
/// A new head starts with nothing but blanks.
constexpr int64_t kBlankUpdatesOfNewHead = 100;
constexpr int64_t kMaxLostUpdates = 20;

// The first updates pay for cold caches and new connections.
constexpr int64_t kUntimedUpdates = 3;
constexpr int64_t kUpdatesPerCheck = 20;
constexpr double kSecondsPerCheck = 30;
constexpr double kTolerableDataShare = 0.2;
constexpr double kTolerableCommunicationShare = 0.5;

constexpr double kOverfitLossRise = 1.1;
constexpr int64_t kOverfitEvaluations = 3;

}  // namespace

void HealthWatch::observe(const StepEvent& step) {
    if (std::isfinite(step.loss)) {
        recentLoss_ = std::isnan(recentLoss_) ? step.loss : std::lerp(recentLoss_, step.loss, 0.05);
    }
    emptyStreak_ = step.audioSeconds > 0 ? 0 : emptyStreak_ + 1;
    if (emptyStreak_ == kMaxLostUpdates) {
        throw InputError(
            "{} updates in a row had no usable clip; check that the audio is still there, with `wavtune "
            "check`",
            kMaxLostUpdates);
    }
    nonFiniteStreak_ = std::isfinite(step.gradNorm) ? 0 : nonFiniteStreak_ + 1;
    // In fp16, an occasional overflow is normal: it is how the loss scale finds its upper limit.
    if (nonFiniteStreak_ == 1 && step.lossScale > 0 && std::isfinite(step.loss)) {
        reporter_.info(fmt::format("Update {} overflowed at loss scale {:g}, and was skipped.", step.step,
                                   step.lossScale));
    } else if (nonFiniteStreak_ == 1) {
        reporter_.warning(
            fmt::format("Update {} was skipped because its gradient is not finite. "
                        "If this recurs, lower --learning_rate.",
                        step.step));
    }
    if (nonFiniteStreak_ == kMaxLostUpdates) {
        throw std::runtime_error(
            fmt::format("the gradient was not finite in {} updates in a row; lower "
                        "--learning_rate, and check the data with `wavtune check`",
                        kMaxLostUpdates));
    }
    blankStreak_ = step.blankShare >= kCollapsedBlankShare ? blankStreak_ + 1 : 0;
    hasWritten_ = hasWritten_ || blankStreak_ == 0;
    if (blankStreak_ >= (hasWritten_ ? kBlankUpdatesBeforeWarning : kBlankUpdatesOfNewHead) &&
        !warnedOfBlanks_) {
        warnedOfBlanks_ = true;
        reporter_.warning(
            fmt::format("{:.0f} % of the frames are blank at step {}, so the model writes almost nothing. "
                        "With a new head that is normal for some hundred updates. If it lasts, lower "
                        "--learning_rate (try 1e-4) or raise --warmup_steps.",
                        100 * step.blankShare, step.step));
    }
}

void HealthWatch::observe(const std::vector<MemoryEvent>& ranks) {
    if (ranks.empty() || ++timedUpdates_ <= kUntimedUpdates) {
        return;
    }
    ++spent_.updates;
    for (const MemoryEvent& rank : ranks) {
        spent_.compute += rank.computeSeconds;
        spent_.communication += rank.communicationSeconds;
        spent_.data += rank.dataSeconds;
    }
    const double seconds =
        (spent_.compute + spent_.communication + spent_.data) / static_cast<double>(ranks.size());
    if (spent_.updates >= kUpdatesPerCheck && seconds >= kSecondsPerCheck) {
        warnOfBottleneck(std::ssize(ranks));
        spent_ = {};
    }
}

void HealthWatch::warnOfBottleneck(int64_t ranks) {
    const double total = spent_.compute + spent_.communication + spent_.data;
    // A rank that waits for data makes the others wait too, so data loading is checked first.
    if (spent_.data > kTolerableDataShare * total) {
        if (!std::exchange(warnedOfData_, true)) {
            reporter_.warning(fmt::format(
                "Loading the data sets the pace: {:.0f} % of the time goes to waiting for clips. Raise "
                "--dataloader_num_workers, move the audio to a local disk, or convert it to 16 kHz WAV or "
                "FLAC.",
                100 * spent_.data / total));
        }
    } else if (ranks > 1 && spent_.communication > kTolerableCommunicationShare * total &&
               !std::exchange(warnedOfCommunication_, true)) {
        // One device would do all the computing, and no communicating.
        const double speedUp =
            static_cast<double>(ranks) * spent_.compute / (spent_.compute + spent_.communication);
        reporter_.warning(fmt::format(
            "{}: {:.0f} % of the time goes to waiting for the other devices. Use fewer if the model fits, or "
            "make the updates larger with --batch_seconds. `wavtune doctor` times the links.",
            speedUp < 1
                ? fmt::format("One device would be faster than these {}", ranks)
                : fmt::format("These {} devices are only {:.1f} times as fast as one", ranks, speedUp),
            100 * spent_.communication / total));
    }
}

void HealthWatch::observe(const EvalEvent& evaluation) {
    // CTC's loss often rises from overconfidence while the WER still falls, which does no harm.
    const bool worsens = evaluation.loss > kOverfitLossRise * lowestEvalLoss_ &&
                         defaultCostOf(evaluation) >= lowestError_ && recentLoss_ < trainingLossThen_;
    worseningStreak_ = worsens ? worseningStreak_ + 1 : 0;
    if (worseningStreak_ >= kOverfitEvaluations && !std::exchange(warnedOfOverfitting_, true)) {
        reporter_.warning(fmt::format(
            "The model is overfitting: since step {} the training loss has fallen, but the evaluation loss "
            "has risen from {:.3g} to {:.3g}, and the {} no longer improves. You can stop; best/ keeps the "
            "best model. For a better one, add data, or raise --mask_time_prob or the dropouts.",
            stepOfLowestLoss_, lowestEvalLoss_, evaluation.loss, evaluation.accuracy ? "accuracy" : "WER"));
    }
    // An evaluation before the first update has no training loss to go with it.
    if (evaluation.loss < lowestEvalLoss_ && !std::isnan(recentLoss_)) {
        lowestEvalLoss_ = evaluation.loss;
        stepOfLowestLoss_ = evaluation.step;
        trainingLossThen_ = recentLoss_;
    }
    lowestError_ = std::min(lowestError_, defaultCostOf(evaluation));
}

}  // namespace wavtune::train
