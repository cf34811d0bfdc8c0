#pragma once

#include <cstdint>

namespace wavtune {

struct LossScaleRules {
    bool isFixed = false;
    int64_t window = 1000;   ///< clean updates before the scale doubles
    int64_t hysteresis = 1;  ///< overflows in one window before it drops
    /// A summed loss has gradients far above 1, so the scale may have to go below it.
    double least = 0x1p-10;
};

/// What fp16 multiplies the loss by, so that small gradients do not round to zero. All ranks keep the same.
struct LossScale {
    double value = 65536;
    int64_t cleanUpdates = 0;    ///< since it last changed
    bool isSettled = false;      ///< some update has been finite with it
    int64_t overflows = 0;       ///< since it last doubled
    int64_t skippedUpdates = 0;  ///< in the whole run
    LossScaleRules rules;        ///< from the options, so not stored

    /// Returns whether the update should be tried again. That is so only while the first value is sought;
    /// later, an overflow skips its update.
    bool observe(bool overflowed);

    static void fields(auto& self, auto visit) {
        visit("value", self.value);
        visit("clean_updates", self.cleanUpdates);
        visit("is_settled", self.isSettled);
        visit("overflows", self.overflows);
        visit("skipped_updates", self.skippedUpdates);
    }
};

}  // namespace wavtune
