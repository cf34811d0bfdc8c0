#include "core/train/schedule/loss_scale.h"

#include <algorithm>
#include <utility>

namespace wavtune {
namespace {

constexpr double kMostLossScale = 0x1p24;

}  // namespace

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
