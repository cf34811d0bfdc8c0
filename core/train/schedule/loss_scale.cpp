#include "core/train/schedule/loss_scale.h"

#include <algorithm>
#include <utility>

namespace wavtune::train {
namespace {

constexpr double kMaxLossScale = 0x1p24;

}  // namespace

LossScale LossScale::under(const config::LossScaleSettings& settings) const {
    LossScale scale = *this;
    scale.rules = settings;
    scale.value = settings.fixed.value_or(isSettled ? value : settings.initial);
    return scale;
}

bool LossScale::observe(bool overflowed) {
    const bool isSearching = !isSettled && !rules.fixed;
    if (overflowed && isSearching && value > rules.least) {
        value = std::max(rules.least, value / 4);
        return true;
    }
    skippedUpdates += overflowed ? 1 : 0;
    if (rules.fixed) {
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
        // This leaves a margin, so that a slightly larger gradient does not skip the next update.
        value = std::max(rules.least, value / 4);
    }
    if (++cleanUpdates >= rules.window) {
        value = std::min(kMaxLossScale, value * 2);
        cleanUpdates = overflows = 0;
    }
    return false;
}

}  // namespace wavtune::train
