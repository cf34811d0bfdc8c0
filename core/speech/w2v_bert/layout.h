#pragma once

#include "core/speech/network/heads.h"

namespace wavtune::speech {

/// HF's names for the encoder's tensors, or for the modules that have a `.weight` and a `.bias`.
namespace w2v_bert {

// A feed-forward block's parts follow its name.
inline constexpr const char* kNormSuffix = "_layer_norm";
inline constexpr const char* kIntermediate = ".intermediate_dense";
inline constexpr const char* kOutput = ".output_dense";

// A Conformer layer.
inline constexpr const char* kFirstFeedForward = "ffn1";
inline constexpr const char* kAttentionNorm = "self_attn_layer_norm";
inline constexpr const char* kQuery = "self_attn.linear_q";
inline constexpr const char* kKey = "self_attn.linear_k";
inline constexpr const char* kValue = "self_attn.linear_v";
inline constexpr const char* kAttentionOutput = "self_attn.linear_out";
inline constexpr const char* kDistances = "self_attn.distance_embedding.weight";
inline constexpr const char* kConvNorm = "conv_module.layer_norm";
inline constexpr const char* kGatedPointwise = "conv_module.pointwise_conv1";
inline constexpr const char* kDepthwiseConv = "conv_module.depthwise_conv";
inline constexpr const char* kDepthwise = "conv_module.depthwise_conv.weight";
inline constexpr const char* kDepthwiseNorm = "conv_module.depthwise_layer_norm";
inline constexpr const char* kLastPointwise = "conv_module.pointwise_conv2";
inline constexpr const char* kSecondFeedForward = "ffn2";
inline constexpr const char* kFinalNorm = "final_layer_norm";

// The adapter. Each of its layers also has the attention's modules, after the prefix, a number and a dot.
inline constexpr const char* kAdapterPrefix = "adapter.";
inline constexpr const char* kAdapterProjection = "proj";
inline constexpr const char* kAdapterProjectionNorm = "proj_layer_norm";
inline constexpr const char* kAdapterLayerPrefix = "layers.";
inline constexpr const char* kResidualNorm = "residual_layer_norm";
inline constexpr const char* kResidualConv = "residual_conv";
inline constexpr const char* kAttentionConv = "self_attn_conv";
inline constexpr const char* kAdapterFeedForward = "ffn";

/// A layer's linear layers that LoRA changes: the attention's, and then each feed-forward block's.
std::vector<std::string> linears();

}  // namespace w2v_bert

std::vector<BlockLayout> layOutW2vBert(const ModelConfig& config);
HfPlace hfPlaceInW2vBert(const BlockLayout& block, const TensorLayout& tensor);

/// Mirrors model/network/w2v_bert/: a change to what a block keeps there belongs here too. The tests on the
/// simulated accelerator compare the two.
BlockBytes w2vBertActivationBytes(const ModelConfig& config, const BlockLayout& block, bool isTrained,
                                  const MicroBatchShape& microBatch);

}  // namespace wavtune::speech
