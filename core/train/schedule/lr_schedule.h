#pragma once

#include <cstdint>
#include <functional>

#include "core/config/settings.h"

namespace wavtune::train {

/// The learning rate through a run: HF's schedules, DeepSpeed's and fairseq's tri-stage.
class LrSchedule {
public:
    /// Throws InputError if `lr_scheduler_kwargs` does not suit the schedule.
    LrSchedule(const config::LrSettings& settings, int64_t totalSteps);

    /// The rate of the update that follows `done` others.
    double rateAfter(int64_t done) const { return rate_(static_cast<double>(done)); }
    int64_t warmupSteps() const { return warmupSteps_; }

private:
    int64_t warmupSteps_;
    std::function<double(double)> rate_;
};

}  // namespace wavtune::train
