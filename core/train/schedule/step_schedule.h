#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/speech/network/layout.h"
#include "core/train/batching/sampler.h"
#include "core/train/schedule/lr_schedule.h"

namespace wavtune::train {

/// `devices` matters only with HF's per-device batch size. `durations` are the training clips' seconds, and
/// matter only if no option sets the batch size.
BatchPlan batchPlanOf(const config::RunSettings& settings, int64_t devices,
                      const std::vector<double>& durations);

speech::Trained trainedPartOf(const config::FreezeSettings& freeze, bool trains);

/// How long a run is, and what happens at each step. Steps count updates, from 1. Round 0 is the usual
/// training; each round of self-training goes through the same schedule again.
class StepSchedule {
public:
    StepSchedule(const config::RunSettings& settings, int64_t updatesPerEpoch);

    int64_t totalSteps() const { return totalSteps_; }
    int64_t stepsPerRound() const { return stepsPerRound_; }
    int64_t roundOf(int64_t step) const { return (step - 1) / stepsPerRound_; }
    int64_t warmupSteps() const { return lr_.warmupSteps(); }
    double epochAt(int64_t step) const {
        return static_cast<double>(step) / static_cast<double>(updatesPerEpoch_);
    }

    double learningRate(int64_t step) const {
        return lr_.rateAfter(step - 1 - roundOf(std::min(step, totalSteps_)) * stepsPerRound_);
    }

    bool trainsOnlyHeadAt(int64_t step) const { return step <= headOnlySteps_; }
    bool evaluatesAt(int64_t step) const;
    int64_t evaluationCount() const;
    bool savesAt(int64_t step) const { return saveInterval_ > 0 && isDue(step, saveInterval_); }
    int64_t checkpointCount() const { return saveInterval_ > 0 ? (totalSteps_ - 1) / saveInterval_ + 1 : 0; }
    bool logsAt(int64_t step) const { return isDue(step, logInterval_) || (step == 1 && logsFirstStep_); }

private:
    /// Below 1, `amount` is a share of a round.
    int64_t toSteps(double amount) const;
    /// The last step of a round is always due.
    bool isDue(int64_t step, int64_t interval) const;

    int64_t updatesPerEpoch_;
    int64_t stepsPerRound_;
    int64_t totalSteps_;
    LrSchedule lr_;
    bool evaluatesOnStart_;
    bool logsFirstStep_;
    int64_t headOnlySteps_ = 0;
    int64_t firstEvalStep_ = 0;
    int64_t logInterval_ = 0;   ///< 0: only at the end
    int64_t evalInterval_ = 0;  ///< 0: only at the end
    int64_t saveInterval_ = 0;  ///< 0: never
};

}  // namespace wavtune::train
