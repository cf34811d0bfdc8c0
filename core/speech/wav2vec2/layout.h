#pragma once

#include <array>

#include "core/speech/network/heads.h"

namespace wavtune::speech {

/// HF's names for the encoder's tensors, or for the modules that have a `.weight` and a `.bias`.
namespace wav2vec2 {

// The conv encoder. A conv layer's number stands between the prefix and each of the others.
inline constexpr const char* kConvPrefix = "feature_extractor.conv_layers.";
inline constexpr const char* kConv = ".conv";
inline constexpr const char* kConvWeight = ".conv.weight";
inline constexpr const char* kConvBias = ".conv.bias";
inline constexpr const char* kConvNorm = ".layer_norm";

// The positional conv, in the projection's block. In a post-norm model that also has kEncoderNorm.
inline constexpr const char* kPositionMagnitude =
    "encoder.pos_conv_embed.conv.parametrizations.weight.original0";
inline constexpr const char* kPositionDirection =
    "encoder.pos_conv_embed.conv.parametrizations.weight.original1";
inline constexpr const char* kPositionBias = "encoder.pos_conv_embed.conv.bias";

// A transformer layer.
inline constexpr const char* kQuery = "attention.q_proj";
inline constexpr const char* kKey = "attention.k_proj";
inline constexpr const char* kValue = "attention.v_proj";
inline constexpr const char* kAttentionOutput = "attention.out_proj";
inline constexpr const char* kAttentionNorm = "layer_norm";
inline constexpr const char* kIntermediate = "feed_forward.intermediate_dense";
inline constexpr const char* kFeedForwardOutput = "feed_forward.output_dense";
inline constexpr const char* kFeedForwardNorm = "final_layer_norm";

// WavLM's gated position bias. Only the first layer has the table.
inline constexpr const char* kGateScale = "attention.gru_rel_pos_const";
inline constexpr const char* kGate = "attention.gru_rel_pos_linear";
inline constexpr const char* kPositionBiasTable = "attention.rel_attn_embed.weight";

// MMS's adapters.
inline constexpr const char* kAdapterNorm = "adapter_layer.norm";
inline constexpr const char* kAdapterDown = "adapter_layer.linear_1";
inline constexpr const char* kAdapterUp = "adapter_layer.linear_2";

/// A layer's linear layers, in the order that it uses them. LoRA changes each.
inline constexpr std::array kLinears = {kQuery,           kKey,          kValue,
                                        kAttentionOutput, kIntermediate, kFeedForwardOutput};

}  // namespace wav2vec2

std::vector<BlockLayout> layOutWav2Vec2(const ModelConfig& config);
HfPlace hfPlaceInWav2Vec2(const BlockLayout& block, const TensorLayout& tensor);

}  // namespace wavtune::speech
