#pragma once

#include "core/config/settings.h"

namespace wavtune::train {

/// Dynamic loss scaling for fp16, which keeps small gradients from underflowing. It is the same on all ranks.
struct LossScale {
    double value = 65536;
    int64_t cleanUpdates = 0;         ///< updates since the last overflow or doubling
    bool isSettled = false;           ///< whether any update has had finite gradients yet
    int64_t overflows = 0;            ///< since it last doubled
    int64_t skippedUpdates = 0;       ///< in the whole run
    config::LossScaleSettings rules;  ///< not stored

    /// Returns this state under other settings, as for a resumed run.
    LossScale under(const config::LossScaleSettings& settings) const;

    /// Records an update, and returns whether to retry it. Retries happen only during the search for the
    /// initial scale; after that, an overflow skips its update.
    bool observe(bool overflowed);

    static void fields(auto& self, auto visit) {
        visit("value", self.value);
        visit("clean_updates", self.cleanUpdates);
        visit("is_settled", self.isSettled);
        visit("overflows", self.overflows);
        visit("skipped_updates", self.skippedUpdates);
    }
};

}  // namespace wavtune::train
