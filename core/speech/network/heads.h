#pragma once

#include "core/speech/network/architecture.h"

namespace wavtune::speech {

// HF's names for the heads' tensors.
/// After the encoder's prefix. See ModelConfig::headHasFinalNorm.
inline constexpr const char* kEncoderNorm = "encoder.layer_norm";
inline constexpr const char* kLayerWeights = "layer_weights";
inline constexpr const char* kProjector = "projector";

// The conv head: a linear layer, a convolution, and `lm_head` as another. A convolution's weight is a matrix,
// [outputs, kernel * inputs].
inline constexpr const char* kConvHeadProjection = "conv_head.projection";
inline constexpr const char* kConvHeadConv = "conv_head.conv";
inline constexpr int64_t kConvHeadKernel = 5;
/// For standardising its input over the clip.
inline constexpr double kConvHeadEpsilon = 1e-5;

BlockLayout layOutHead(const ModelConfig& config);
/// `states` are what Architecture::describeEncoder gave.
void describeHead(const ModelConfig& config, const std::vector<graph::Value>& states,
                  graph::Builder& builder);
BlockBytes headBytes(const ModelConfig& config, const MicroBatchShape& microBatch);

}  // namespace wavtune::speech
