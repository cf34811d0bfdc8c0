#pragma once

#include <future>

#include "core/train/batching/feature_cache.h"
#include "core/train/schedule/step_schedule.h"
#include "model/training/rank.h"

namespace wavtune {

/// Fills a run's cache of conv features, off the training thread.
class FeatureCacheWriter {
public:
    FeatureCacheWriter(const Rank& rank, int64_t totalSteps, int64_t updatesPerEpoch);

    /// Null if the features cannot be used again.
    const train::FeatureCache* cache() const;

    /// Downloads a micro-batch's features, [total frames, channels], without waiting for the device.
    void collect(const std::vector<train::LoadedClip>& clips, const MicroBatch& microBatch,
                 const at::Tensor& features, int64_t step);
    /// Ends an attempt at an update. Its all-reduce has waited for the device, so the downloads are complete.
    void endAttempt(bool hasSucceeded);

private:
    struct Entry {
        std::string name;
        at::Tensor features;  ///< on the host
    };

    const Rank& rank_;
    int64_t lastUsefulStep_;  ///< what the last epoch computes is never asked for again
    std::optional<train::FeatureCache> cache_;
    std::vector<Entry> collected_;
    std::future<void> writing_;  // Last, so that it ends before the cache does.
};

}  // namespace wavtune
