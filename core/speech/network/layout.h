#pragma once

#include <string>
#include <vector>

#include "core/speech/network/model_config.h"
#include "core/speech/weights/weight_store.h"

namespace wavtune {

/// Flat buffers are padded with zeros to a multiple of this many values.
inline constexpr int64_t kBufferBlock = 1024;

/// How a tensor starts if the model's files lack it.
enum class Fill {
    Never,  ///< they must have it
    Zeros,
    Ones,
    Uniform,      ///< from 0 to 1
    Normal,       ///< with the config's deviation
    ByInputs,     ///< uniform within 1 / sqrt(inputs) of 0
    EqualShares,  ///< that add up to 1
};

/// Where one named tensor lies in its stage's flat buffers.
struct TensorLayout {
    std::string name;  ///< HF's
    Shape shape;
    int64_t offset = 0;
    Fill fill = Fill::Never;

    int64_t size() const;
};

/// What trains apart from its layer is a stage of its own, so that every stage is trained or frozen as a
/// whole.
enum class BlockKind {
    ConvEncoder,
    Projection,
    LowRank,  ///< hands LoRA's matrices to the layer after it
    TransformerLayer,
    Adapter,
    FinalNorm,  ///< part of the head, unless the model has adapters
    Head,
};

/// Which stages learn.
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

    /// Of each of `parts` equal slices that together cover the buffer.
    int64_t sliceSize(int64_t parts) const {
        return (size / kBufferBlock + parts - 1) / parts * kBufferBlock;
    }

    bool isTrained(const Trained& trained) const;
};

/// A layer's matrices, in the order that it uses them. LoRA changes each.
inline constexpr std::array kLayerMatrices = {"attention.q_proj",
                                              "attention.k_proj",
                                              "attention.v_proj",
                                              "attention.out_proj",
                                              "feed_forward.intermediate_dense",
                                              "feed_forward.output_dense"};
/// After a matrix's name: its change is the scale times `up` times `down`.
inline constexpr const char* kLowRankDown = ".lora_A.weight";
inline constexpr const char* kLowRankUp = ".lora_B.weight";

/// The stages of the network, in order. Needs no weights.
std::vector<BlockLayout> layOutNetwork(const ModelConfig& config);

/// The conv encoder works on so many frames at once, as its first layer's output is 64 times its last one's.
/// On a CPU that keeps them in the cache.
constexpr int64_t convPieceFrames(bool onGpu) {
    return onGpu ? 1024 : 128;
}

}  // namespace wavtune
