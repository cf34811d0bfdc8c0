#pragma once

#include <future>

#include "core/train/batching/feature_cache.h"
#include "core/train/schedule/step_schedule.h"
#include "model/training/rank.h"

namespace wavtune {

/// Fills a run's feature cache, off the training thread.
class FeatureCacheWriter {
public:
    FeatureCacheWriter(const Rank& rank, int64_t totalSteps, int64_t updatesPerEpoch);

    /// Null if the features cannot be used again.
    const train::FeatureCache* cache() const;

    /// For a walk that takes these clips. It downloads what is new, without waiting for the device. `step` is
    /// the update that is under way, or the last one before an evaluation.
    BlockWalk::Caching cachingOf(const std::vector<train::LoadedClip>& clips, const MicroBatch& microBatch,
                                 int64_t step);
    /// Ends an attempt at an update. Its all-reduce has waited for the device, so the downloads are complete.
    void endAttempt(bool hasSucceeded);

private:
    struct Entry {
        std::string name;
        at::Tensor features;  ///< on the host
    };

    void collect(const std::vector<train::LoadedClip>& clips, const MicroBatch& microBatch,
                 const at::Tensor& features);

    const Rank& rank_;
    size_t blocks_;           ///< at the bottom of the network, whose output is cached
    int64_t lastUsefulStep_;  ///< what the last epoch computes is never asked for again
    std::optional<train::FeatureCache> cache_;
    std::vector<Entry> collected_;
    std::future<void> writing_;  // Last, so that it ends before the cache does.
};

}  // namespace wavtune
