#pragma once

#include <limits>
#include <vector>

#include "core/train/run/events.h"

namespace wavtune::train {

/// Watches the updates for signs that a run has gone wrong, and says what to do about them.
class HealthWatch {
public:
    explicit HealthWatch(Reporter& reporter) : reporter_(reporter) {}

    /// Throws once so many updates in a row have been empty or non-finite that the run cannot recover.
    void observe(const StepEvent& step);
    /// Takes one update's timings from every rank. Warns if data loading or communication is the bottleneck.
    void observe(const std::vector<MemoryEvent>& ranks);
    /// Warns of overfitting.
    void observe(const EvalEvent& evaluation);

private:
    /// Seconds, summed over updates and ranks.
    struct TimeSpent {
        int64_t updates = 0;
        double compute = 0;
        double communication = 0;
        double data = 0;
    };

    void warnOfBottleneck(int64_t ranks);

    Reporter& reporter_;
    int64_t blankStreak_ = 0;
    bool hasWritten_ = false;  ///< some update has had other frames than blanks
    int64_t emptyStreak_ = 0;
    int64_t nonFiniteStreak_ = 0;
    bool warnedOfBlanks_ = false;

    int64_t timedUpdates_ = 0;
    TimeSpent spent_;
    bool warnedOfData_ = false;
    bool warnedOfCommunication_ = false;

    double recentLoss_ = std::numeric_limits<double>::quiet_NaN();  ///< smoothed training loss
    double lowestEvalLoss_ = std::numeric_limits<double>::infinity();
    double lowestError_ = std::numeric_limits<double>::infinity();
    int64_t stepOfLowestLoss_ = 0;
    double trainingLossThen_ = 0;
    int64_t worseningStreak_ = 0;
    bool warnedOfOverfitting_ = false;
};

}  // namespace wavtune::train
