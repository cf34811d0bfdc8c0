#pragma once

#include <future>
#include <string>
#include <vector>

#include "core/base/task_queue.h"
#include "core/data/clips/clip.h"
#include "core/speech/network/model_config.h"
#include "core/speech/network/model_description.h"
#include "core/train/batching/augmentation.h"
#include "core/train/batching/feature_cache.h"
#include "core/train/batching/partition.h"

namespace wavtune {

/// A clip as the network takes it.
struct LoadedClip {
    int64_t index = 0;
    std::vector<float> samples;
    std::vector<int64_t> labels;  ///< for a classifier its class, unless the model lacks that
    std::string failure;          ///< why it could not be decoded; else empty
    std::string silence;          ///< what to say if it is silent; else empty
    float weight = 1;             ///< of its loss
    std::string cacheName;        ///< of its conv features; empty if they are not to be cached
    std::vector<float> features;  ///< [frames, conv channels], if the cache has them
};

using PendingMicroBatch = std::vector<std::future<LoadedClip>>;

/// Decodes clips in background threads, in the order that they are asked for.
class ClipLoader {
public:
    /// `clips` and `model` must outlive the loader.
    ClipLoader(const std::vector<Clip>& clips, const ModelDescription& model, int64_t threads,
               std::optional<Augmentation> augmentation = {});

    /// Any augmentation follows from `updateKey` and the clip. A `cache` must outlive the loader.
    std::vector<PendingMicroBatch> request(const MicroBatches& microBatches,
                                           RandomKey updateKey = RandomKey(),
                                           const FeatureCache* cache = nullptr);

private:
    LoadedClip load(int64_t index, RandomKey key, const FeatureCache* cache) const;
    std::vector<int64_t> labelsOf(const Clip& clip) const;

    const std::vector<Clip>& clips_;
    const ModelDescription& model_;
    ModelConfig config_;
    std::map<std::string, int64_t> classIds_;
    std::optional<Augmentation> augmentation_;
    TaskQueue decoders_;
};

/// To zero mean and unit variance, as HF's feature extractor does.
void normalizeToZeroMeanUnitVariance(std::span<float> samples);

}  // namespace wavtune
