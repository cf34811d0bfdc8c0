#pragma once

#include "core/speech/network/architecture.h"

namespace wavtune::speech {

// HF's names for the heads' tensors.
/// After the encoder's prefix. See ModelConfig::headHasFinalNorm.
inline constexpr const char* kEncoderNorm = "encoder.layer_norm";
inline constexpr const char* kLayerWeights = "layer_weights";
inline constexpr const char* kProjector = "projector";

BlockLayout layOutHead(const ModelConfig& config);
BlockBytes headBytes(const ModelConfig& config, const MicroBatchShape& microBatch);

}  // namespace wavtune::speech
