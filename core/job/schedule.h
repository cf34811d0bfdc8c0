#pragma once

#include <cstdint>
#include <string>

#include "core/batching/sampler.h"
#include "core/network/layout.h"
#include "core/options/options.h"

namespace wavtune {

BatchPlan batchPlanOf(const Options& options, int64_t ranks);

Trained trainedPartOf(const Options& options, bool trains);

/// How long a run is, and what happens at each step. Steps count updates, from 1.
class Schedule {
public:
    Schedule(const Options& options, int64_t updatesPerEpoch);

    int64_t totalSteps() const { return totalSteps_; }
    int64_t warmupSteps() const { return warmupSteps_; }
    double epochAt(int64_t step) const {
        return static_cast<double>(step) / static_cast<double>(updatesPerEpoch_);
    }

    /// HF's schedules: with a warm-up, the first update has rate 0.
    double learningRate(int64_t step) const;

    bool evaluatesAt(int64_t step) const;
    bool savesAt(int64_t step) const { return saveInterval_ > 0 && isDue(step, saveInterval_); }
    int64_t checkpointCount() const { return saveInterval_ > 0 ? (totalSteps_ - 1) / saveInterval_ + 1 : 0; }
    bool logsAt(int64_t step) const { return isDue(step, logInterval_); }

private:
    /// Below 1, `amount` is a share of the run.
    int64_t toSteps(double amount) const;
    /// The last step is always due.
    bool isDue(int64_t step, int64_t interval) const;

    int64_t updatesPerEpoch_;
    int64_t totalSteps_;
    int64_t warmupSteps_;
    double peakRate_;
    std::string shape_;
    bool evaluatesOnStart_;
    int64_t logInterval_;
    int64_t evalInterval_ = 0;  ///< 0: only at the end
    int64_t saveInterval_ = 0;  ///< 0: never
};

}  // namespace wavtune
