#pragma once

#include "core/run/events.h"

namespace wavtune {

/// Watches the updates for signs that a run has gone wrong, and says what to do about them.
class HealthWatch {
public:
    explicit HealthWatch(Reporter& reporter) : reporter_(reporter) {}

    /// Throws once so many updates in a row have been empty or non-finite that the run cannot recover.
    void observe(const StepEvent& step);

private:
    Reporter& reporter_;
    int64_t blankStreak_ = 0;
    int64_t emptyStreak_ = 0;
    int64_t nonFiniteStreak_ = 0;
    bool warnedOfBlanks_ = false;
};

}  // namespace wavtune
