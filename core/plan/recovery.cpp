#include "core/plan/recovery.h"

#include <algorithm>
#include <utility>

namespace wavtune {
namespace {

/// Of the pass that was too long.
constexpr double kShorterPass = 0.7;
/// A summed loss has gradients far above 1, so the scale may have to go below it.
constexpr double kLeastLossScale = 0x1p-10;
constexpr double kMostLossScale = 0x1p24;
constexpr int64_t kCleanUpdatesToDouble = 1000;

}  // namespace

std::vector<Appetite> appetitesOf(const EngineSettings& settings) {
    std::vector<Appetite> appetites(settings.passSeconds.size());
    std::ranges::transform(settings.passSeconds, settings.shares, appetites.begin(),
                           [](double seconds, double share) {
                               return Appetite{seconds, share};
                           });
    return appetites;
}

bool makeRoom(EngineSettings& settings, size_t rank, const Passes& passes, std::span<const double> durations,
              int64_t recomputableStages) {
    const auto seconds = [durations](const std::vector<int64_t>& pass) { return secondsOf(pass, durations); };
    const auto heaviest = std::ranges::max_element(passes, {}, seconds);
    if (heaviest != passes.end() && heaviest->size() > 1) {
        const double factor = kShorterPass * seconds(*heaviest) / settings.passSeconds[rank];
        for (double& passSeconds : settings.passSeconds) {
            passSeconds *= factor;
        }
        return true;
    }
    if (settings.recomputedStages < recomputableStages) {
        settings.recomputedStages = recomputableStages;
        return true;
    }
    return false;
}

bool LossScale::observe(bool overflowed) {
    if (overflowed) {
        const bool canDrop = value > kLeastLossScale;
        value = std::max(kLeastLossScale, value / (isSettled ? 2 : 4));
        cleanUpdates = 0;
        return canDrop && !isSettled;
    }
    if (!std::exchange(isSettled, true)) {
        value /= 4;  // Or the next update with a slightly larger gradient would be skipped.
    }
    if (++cleanUpdates == kCleanUpdatesToDouble) {
        value = std::min(kMostLossScale, value * 2);
        cleanUpdates = 0;
    }
    return false;
}

}  // namespace wavtune
