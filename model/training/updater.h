#pragma once

#include "core/batching/sampler.h"
#include "core/job/schedule.h"
#include "model/engine/adamw.h"
#include "model/training/rank.h"

namespace wavtune {

struct UpdateResult {
    StepEvent step;
    std::vector<MemoryEvent> memory;  ///< per rank
    bool stopAgreed = false;          ///< some rank was asked to stop, and all know it
    bool saveAgreed = false;
};

/// Makes updates, one after the other: deals the clips, walks the passes, sums over the ranks and steps
/// AdamW.
class Updater {
public:
    explicit Updater(const Rank& rank);

    UpdateResult update(int64_t step);

    const Schedule& schedule() const { return schedule_; }
    AdamW& optimizer() { return optimizer_; }

private:
    /// The numbers that one small all-reduce sums after the last pass. Each rank's memory follows them.
    enum Total : size_t {
        kLoss,
        kClips,
        kSamples,
        kFrames,
        kBlankFrames,
        kUnusableClips,
        kStopRequests,
        kSaveRequests,
        kTotalCount
    };

    std::vector<PendingPass> requestClips(int64_t step);
    std::vector<LoadedClip> awaitUsable(PendingPass& pending);
    std::vector<double> walkPasses(std::vector<PendingPass> passes, const StageList& stages,
                                   RandomKey updateKey);
    MemoryEvent describeMemory(int64_t step, int rank, std::span<const double> peakAndLimit) const;

    const Rank& rank_;
    std::vector<double> durations_;
    Sampler sampler_;
    Schedule schedule_;
    AdamW optimizer_;
    bool recompute_;
    PassLimits limits_;
    int64_t deviceBytes_;
    ClipLoader loader_;
    std::optional<std::vector<PendingPass>> prefetched_;
    std::vector<Problem> unusable_;  ///< found in this update
    std::set<std::string> named_;
};

}  // namespace wavtune
