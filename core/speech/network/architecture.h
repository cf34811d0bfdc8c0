#pragma once

#include <tuple>

#include "core/speech/network/graph.h"
#include "core/speech/network/layout.h"

namespace wavtune::speech {

namespace graph {
class Builder;
}

inline constexpr int64_t kFloatBytes = 4;
inline constexpr int64_t kHalfBytes = 2;
inline constexpr int64_t kIndexBytes = 8;

/// All that a micro-batch's memory depends on.
struct MicroBatchShape {
    int64_t clips = 0;
    int64_t frames = 0;
    int64_t outputFrames = 0;  ///< fewer than `frames` after a subsampling adapter
    int64_t longest = 0;       ///< frames of the longest clip
    int64_t pairs = 0;         ///< of frames in the same clip
    int64_t valueBytes = 0;    ///< of the compute dtype
    int64_t inputBytes = 0;
    bool onGpu = false;
    bool impliesFlash = false;  ///< every GPU with bf16 has FlashAttention

    bool isHalf() const { return valueBytes == kHalfBytes; }
};

/// A block's activation memory for one micro-batch.
struct BlockBytes {
    int64_t output;
    int64_t kept;      ///< for its backward pass, besides its input and output
    int64_t forward;   ///< the peak of a forward pass that keeps nothing
    int64_t backward;  ///< the peak of its backward pass, on top of `kept`
};

/// LoRA's block hands on its input, so that is not counted again.
inline BlockBytes lowRankBytes(const ModelConfig& config, const BlockLayout& block,
                               const MicroBatchShape& microBatch) {
    const int64_t copies = 2 * block.size * kFloatBytes;
    return {copies, 0, copies, 2 * microBatch.frames * config.hiddenSize * kFloatBytes};
}

/// Sorts tensors as HF's Trainer gives them to its optimizer: by whether they are exempt from weight decay,
/// then by part of the model, layer, and place in the layer. Ties keep the layout's order.
using HfPlace = std::tuple<bool, size_t, int64_t, size_t>;

/// What is known of a family's encoder without Torch. model/network/ has the blocks that compute it.
class Architecture {
public:
    virtual ~Architecture() = default;

    /// The frames that the head gets of a clip; 0 if it is too short for one.
    virtual int64_t framesOf(int64_t samples) const = 0;
    /// The fewest samples that give so many frames.
    virtual int64_t samplesOf(int64_t frames) const = 0;
    /// The samples between two frames.
    virtual int64_t hop() const = 0;
    // The same for the layers' frames, which are more if an adapter subsamples them.
    virtual int64_t encoderFramesOf(int64_t samples) const { return framesOf(samples); }
    virtual int64_t encoderHop() const { return hop(); }
    /// [encoder frames, ModelConfig::featureSize]. Empty for a family whose first block takes the samples.
    virtual std::vector<float> featuresOf(std::span<const float> /*samples*/) const { return {}; }
    /// The keys of `preprocessor_config.json` that depend on the family.
    virtual Json preprocessorKeys(const ModelConfig& config) const = 0;
    /// Tells apart front ends that have the same weights but give other features.
    virtual int64_t frontEndKey() const = 0;

    /// All blocks but the head, in order.
    virtual std::vector<BlockLayout> layOutEncoder(const ModelConfig& config) const = 0;
    /// Adds the same to a graph for inference. Returns the input of each layer, and then the encoder's
    /// output.
    virtual std::vector<graph::Value> describeEncoder(const ModelConfig& config,
                                                      graph::Builder& builder) const = 0;
    /// For a tensor of any block, the head included.
    virtual HfPlace hfPlaceOf(const BlockLayout& block, const TensorLayout& tensor) const = 0;

    /// For a block of layOutEncoder().
    virtual BlockBytes activationBytes(const ModelConfig& config, const BlockLayout& block, bool isTrained,
                                       const MicroBatchShape& microBatch) const = 0;
    /// The values that the blocks derive from their weights once an update, and keep in the compute dtype.
    virtual int64_t derivedWeightCount(const ModelConfig& config) const = 0;
};

}  // namespace wavtune::speech
