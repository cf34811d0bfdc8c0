#pragma once

#include <string>
#include <vector>

#include "core/network/model_config.h"
#include "core/weights/weight_store.h"

namespace wavtune {

/// Flat buffers are padded with zeros to a multiple of this many values.
inline constexpr int64_t kBufferBlock = 1024;

/// Where one named tensor lies in its stage's flat buffers.
struct TensorLayout {
    std::string name;  ///< HF's
    Shape shape;
    int64_t offset = 0;

    int64_t size() const;
};

enum class StageKind { ConvEncoder, Projection, TransformerLayer, Head };

enum class Trained { Nothing, AllButConvEncoder, Everything };

struct StageLayout {
    StageKind kind;
    std::string prefix;  ///< of its tensors' names
    /// Those that take weight decay come first, so that the optimizer sees just two ranges.
    std::vector<TensorLayout> tensors;
    int64_t decayedSize = 0;
    int64_t size = 0;
    std::string title;  ///< for messages: "layer 3"

    /// Of each of `parts` equal slices that together cover the buffer.
    int64_t sliceSize(int64_t parts) const {
        return (size / kBufferBlock + parts - 1) / parts * kBufferBlock;
    }

    bool isTrained(Trained trained) const {
        return kind == StageKind::ConvEncoder ? trained == Trained::Everything : trained != Trained::Nothing;
    }
};

inline constexpr std::string_view kEncoderPrefix = "wav2vec2.";
inline constexpr std::string_view kMaskEmbedding = "wav2vec2.masked_spec_embed";
inline constexpr std::string_view kHeadWeight = "lm_head.weight";
inline constexpr std::string_view kHeadBias = "lm_head.bias";

/// The stages of the network, in order. Needs no weights.
std::vector<StageLayout> layOutNetwork(const ModelConfig& config);

/// The conv encoder works on so many frames at once, as its first layer's output is 64 times its last one's.
/// On a CPU that keeps them in the cache.
constexpr int64_t convPieceFrames(bool onGpu) {
    return onGpu ? 1024 : 128;
}

}  // namespace wavtune
