#pragma once

#include "core/config/settings.h"

namespace wavtune {

/// What fp16 multiplies the loss by, so that small gradients do not round to zero. All ranks keep the same.
struct LossScale {
    double value = 65536;
    int64_t cleanUpdates = 0;    ///< since it last changed
    bool isSettled = false;      ///< some update has been finite with it
    int64_t overflows = 0;       ///< since it last doubled
    int64_t skippedUpdates = 0;  ///< in the whole run
    LossScaleSettings rules;     ///< not stored

    /// This scale, as a run has reached it, under other settings.
    LossScale under(const LossScaleSettings& settings) const;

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
