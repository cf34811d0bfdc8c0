#pragma once

#include <future>
#include <string>
#include <vector>

#include "core/base/parallel.h"
#include "core/data/clips/clip.h"
#include "core/speech/network/model_config.h"
#include "core/speech/network/model_description.h"
#include "core/train/batching/augmentation.h"
#include "core/train/batching/feature_cache.h"
#include "core/train/batching/sampler.h"

namespace wavtune::train {

/// A clip as the network takes it.
struct LoadedClip {
    int64_t index = 0;
    std::vector<float> samples;
    std::vector<int64_t> labels;  ///< token ids; or a classifier's one class id, if the model has it
    std::string failure;          ///< why it could not be decoded; else empty
    std::string silence;          ///< a warning if it is silent; else empty
    float weight = 1;             ///< multiplies its loss
    bool isNoisy = false;         ///< whether a conv head sees it through a mask; see drawHeadMask
    std::string cacheName;        ///< its name in the FeatureCache; empty if it is not to be cached
    std::vector<float> cached;    ///< [encoder frames, width], if the cache has it
    std::vector<float> features;  ///< see Architecture::featuresOf; not computed for a cached clip
};

using PendingMicroBatch = std::vector<std::future<LoadedClip>>;

/// Decodes clips in background threads, in the order that they are asked for.
class ClipLoader {
public:
    /// `clips` and `model` must outlive the loader.
    ClipLoader(const std::vector<data::Clip>& clips, const speech::ModelDescription& model, int64_t threads,
               std::optional<Augmentation> augmentation = {});

    /// Augmentation is seeded by `updateKey` and the clip's index. A `cache` must outlive the loader.
    std::vector<PendingMicroBatch> request(const MicroBatches& microBatches,
                                           RandomKey updateKey = RandomKey(),
                                           const FeatureCache* cache = nullptr);

    /// One clip, on the calling thread.
    LoadedClip load(int64_t index, RandomKey key = RandomKey(), const FeatureCache* cache = nullptr) const;

private:
    std::vector<int64_t> labelsOf(const data::Clip& clip) const;

    const std::vector<data::Clip>& clips_;
    const speech::ModelDescription& model_;
    speech::ModelConfig config_;
    std::map<std::string, int64_t> classIds_;
    std::optional<Augmentation> augmentation_;
    TaskQueue decoders_;
};

/// This matches `do_normalize` in HF's feature extractor.
void normalizeToZeroMeanUnitVariance(std::span<float> samples, double epsilon = speech::kHfVarianceEpsilon);

}  // namespace wavtune::train
