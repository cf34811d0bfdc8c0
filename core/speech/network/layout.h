#pragma once

#include <string>
#include <vector>

#include "core/speech/network/model_config.h"
#include "core/speech/weights/weight_store.h"

namespace wavtune::speech {

/// Flat buffers are padded with zeros to a multiple of this many values.
inline constexpr int64_t kBufferBlock = 1024;

/// How a tensor starts if the model's files lack it.
enum class Fill {
    Never,  ///< they must have it
    Zeros,
    Ones,
    Uniform,      ///< from 0 to 1
    Normal,       ///< with the config's `initializer_range` as its standard deviation
    ByInputs,     ///< uniform within 1 / sqrt(inputs) of 0
    Kaiming,      ///< normal, with a variance of 2 / inputs
    EqualShares,  ///< equal values that add up to 1
};

/// Where one named tensor lies in its block's flat buffers.
struct TensorLayout {
    std::string name;  ///< as in HF's files
    Shape shape;
    int64_t offset = 0;
    Fill fill = Fill::Never;

    int64_t size() const;
    /// The place of the first of `parts` that the name contains; their number if it has none.
    size_t firstMatch(std::initializer_list<const char*> parts) const;
};

/// A block is trained or frozen as a whole, so LoRA's matrices and an adapter are not part of their layer's.
enum class BlockKind {
    FrontEnd,  ///< from samples to features, unless the loader computes those
    Projection,
    LowRank,  ///< hands LoRA's matrices to the layer after it
    Layer,
    Adapter,
    FinalNorm,   ///< part of the head, unless the model has adapters
    Subsampler,  ///< w2v-BERT's `add_adapter`
    Head,
};

/// Which blocks learn.
struct Trained {
    bool anything = true;
    bool convEncoder = true;
    int64_t frozenLayers = 0;  ///< the lowest ones, with all below them
    bool base = true;          ///< false: besides the head and LoRA's matrices, at most the adapters
    bool adapters = true;
};

struct BlockLayout {
    BlockKind kind;
    std::string prefix;  ///< of its tensors' names
    /// Those that take weight decay come first, so that the optimizer sees just two ranges.
    std::vector<TensorLayout> tensors;
    int64_t decayedSize = 0;
    int64_t size = 0;
    std::string title;   ///< for messages: "layer 3"
    int64_t layer = -1;  ///< the transformer layer that it belongs to, and is dropped with

    /// The size of each of `parts` equal slices that together cover the buffer.
    int64_t sliceSize(int64_t parts) const {
        return (size / kBufferBlock + parts - 1) / parts * kBufferBlock;
    }

    /// By its full name. Throws std::logic_error if there is none.
    const TensorLayout& tensor(const std::string& name) const;
    bool isTrained(const Trained& trained) const;
};

/// Collects a block's tensors. Their names follow the block's prefix.
class BlockBuilder {
public:
    BlockBuilder(BlockKind kind, std::string title, std::string prefix, int64_t layer = -1);

    void add(const std::string& name, Shape shape, bool decays, Fill fill = Fill::Never);
    // Each adds `name.weight` and `name.bias`. With `mayBeNew`, the model's files need not have them.
    void addLinear(const std::string& name, int64_t inputs, int64_t outputs, bool mayBeNew = false);
    void addNorm(const std::string& name, int64_t size, bool mayBeNew = false);
    /// What every family has between its features and its layers, with SpecAugment's embedding.
    void addFeatureProjection(const ModelConfig& config, bool hasNorm);
    /// LoRA's two matrices for the linear layer of that name.
    void addLowRank(const std::string& name, int64_t inputs, int64_t outputs, int64_t rank);

    BlockLayout finish();

private:
    BlockLayout block_;
    std::vector<TensorLayout> exempt_;  ///< from weight decay
};

/// After the encoder's prefix, in every family. A layer's number and a dot follow the first.
inline constexpr const char* kLayerPrefix = "encoder.layers.";
inline constexpr const char* kFeatureNorm = "feature_projection.layer_norm";
inline constexpr const char* kProjection = "feature_projection.projection";
inline constexpr const char* kMaskEmbedding = "masked_spec_embed";

/// These follow a linear layer's name. LoRA adds the scale times `up` times `down` to its weight.
inline constexpr const char* kLowRankDown = ".lora_A.weight";
inline constexpr const char* kLowRankUp = ".lora_B.weight";
/// The name of every tensor of an adapter contains this.
inline constexpr const char* kAdapterInfix = ".adapter_layer.";

std::string prefixOfLayer(const ModelConfig& config, int64_t layer);

/// Starts a block that belongs to a transformer layer. `title` precedes "layer 3".
BlockBuilder partOfLayer(BlockKind kind, const char* title, const ModelConfig& config, int64_t layer);

/// How many blocks at the bottom give the same output for a clip in every update, so that it can be cached.
size_t steadyBlockCount(const ModelConfig& config, const Trained& trained);

/// The blocks of the network, in order. Needs no weights.
std::vector<BlockLayout> layOutNetwork(const ModelConfig& config);

}  // namespace wavtune::speech
