#pragma once

#include <optional>
#include <vector>

#include "core/speech/network/model_config.h"
#include "core/train/batching/clip_loader.h"
#include "model/kernels/kernel_table.h"
#include "model/kernels/upload.h"

namespace wavtune {

/// Clips that go through the network together: end to end, with no padding. It may be empty.
struct MicroBatch : Packing {
    MicroBatch() = default;
    /// Every clip must give at least one frame. Only a training micro-batch has an `updateKey`, from which
    /// its masks and dropout follow.
    MicroBatch(const std::vector<train::LoadedClip>& clips, const speech::ModelConfig& config,
               c10::Device device, bool meanLoss, std::optional<RandomKey> updateKey);

    bool empty() const { return frames.empty(); }

    /// The clips that the cached blocks have to compute.
    const MicroBatch& uncached() const { return uncachedClips ? *uncachedClips : *this; }
    /// Those blocks' output for all clips, from that for uncached(), which is undefined if there are none.
    at::Tensor withCached(const at::Tensor& computed) const;

    /// For one place in the network; off outside training.
    Dropout dropout(double rate, RandomKey place) const {
        return dropoutKey ? Dropout{rate, dropoutKey->with(static_cast<int64_t>(place.bits()))}
                          : Dropout{0, place};
    }

    Packing output;  ///< the head's frames, which are fewer after a subsampling adapter

    // Per clip.
    std::vector<int64_t> samples;
    std::vector<int64_t> labelCounts;
    std::vector<int64_t> hops;  ///< that it takes in `input`

    /// [total frames, feature size], or samples. Then zeros fill each clip to whole hops, and a receptive
    /// field of them ends the last, so that all the clips' frames lie on one grid. Undefined if any clip is
    /// cached.
    at::Tensor input;
    at::Tensor labels;           ///< [total labels]; for a classifier one a clip, 0 if it has none
    at::Tensor lossWeights;      ///< [clips]
    at::Tensor timeMask;         ///< [total frames, 1]; undefined without such masks
    at::Tensor featureMask;      ///< [total frames, hidden size]; likewise
    at::Tensor headMask;         ///< [head frames, hidden size]; multiplies its input; see drawHeadMask
    at::Tensor pooling;          ///< [clips, total frames], for a head that takes each clip's mean
    at::Tensor distanceBuckets;  ///< [2 * longest - 1], from the most negative distance on; for WavLM
    std::optional<RandomKey> dropoutKey;
    std::string description;  ///< its clips, for messages

    // Set only if some clip is cached.
    std::shared_ptr<const MicroBatch> uncachedClips;
    at::Tensor cached;           ///< [their frames, width]
    std::vector<bool> isCached;  ///< per clip
};

}  // namespace wavtune
