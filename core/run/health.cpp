#include "core/run/health.h"

#include <cmath>
#include <stdexcept>

#include "core/base/error.h"

namespace wavtune {
namespace {

// A healthy model calls 40 to 90 % of the frames blank, the more the longer the pauses.
constexpr double kCollapsedBlankShare = 0.98;
constexpr int64_t kBlankUpdatesBeforeWarning = 5;
constexpr int64_t kMaxLostUpdates = 20;

}  // namespace

void HealthWatch::observe(const StepEvent& step) {
    emptyStreak_ = step.audioSeconds > 0 ? 0 : emptyStreak_ + 1;
    if (emptyStreak_ == kMaxLostUpdates) {
        throw InputError(
            "{} updates in a row had no usable clip; check that the audio is still there, with `wavtune "
            "check`",
            kMaxLostUpdates);
    }
    nonFiniteStreak_ = std::isfinite(step.gradNorm) ? 0 : nonFiniteStreak_ + 1;
    if (nonFiniteStreak_ == 1) {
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
    if (blankStreak_ >= kBlankUpdatesBeforeWarning && !warnedOfBlanks_) {
        warnedOfBlanks_ = true;
        reporter_.warning(
            fmt::format("{:.0f} % of the frames are blank at step {}, so the model writes almost nothing. "
                        "With a new head that is "
                        "normal for some hundred updates. If it lasts, lower --learning_rate (try 1e-4) or "
                        "raise --warmup_steps.",
                        100 * step.blankShare, step.step));
    }
}

}  // namespace wavtune
