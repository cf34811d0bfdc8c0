#include "core/plan/recovery.h"

#include <algorithm>
#include <utility>

namespace wavtune {
namespace {

/// Of the pass that was too long.
constexpr double kShorterPass = 0.7;
constexpr double kMostLossScale = 0x1p24;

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
    const bool isSought = !isSettled && !rules.isFixed;
    if (overflowed && isSought && value > rules.least) {
        value = std::max(rules.least, value / 4);
        return true;
    }
    skippedUpdates += overflowed ? 1 : 0;
    if (rules.isFixed) {
        return false;
    }
    if (overflowed) {
        if (++overflows >= rules.hysteresis) {
            value = std::max(rules.least, value / 2);
        }
        cleanUpdates = 0;
        return false;
    }
    if (!std::exchange(isSettled, true)) {
        // Or the next update with a slightly larger gradient would be skipped.
        value = std::max(rules.least, value / 4);
    }
    if (++cleanUpdates >= rules.window) {
        value = std::min(kMostLossScale, value * 2);
        cleanUpdates = overflows = 0;
    }
    return false;
}

}  // namespace wavtune
