#pragma once

#include "tests/support/hf_clips.h"
#include "tests/support/tiny_model.h"
#include "tests/support/wavtune_process.h"

namespace wavtune::test {

inline Json alignedKeys() {
    return {{"hidden_size", 128},
            {"intermediate_size", 264},
            {"num_hidden_layers", 2},
            {"conv_dim", std::vector(7, 16)}};
}

/// A tiny config for each way in which the networks can differ, by name.
inline std::map<std::string, Json> modelVariants() {
    std::map<std::string, Json> configs = {
        {"group", Json::object()},
        {"layer", Json::object()},
        // Heads and channels of a multiple of 8, which a GPU's fused attention and its widest loads take.
        {"group, aligned", alignedKeys()},
        {"layer, aligned", alignedKeys()},
        {"group, masked", {{"mask_time_prob", 0.3}, {"mask_feature_prob", 0.3}}},
        {"layer, masked", {{"mask_time_prob", 0.3}}},
        {"group, hubert", {{"model_type", "hubert"}, {"feat_proj_layer_norm", false}}},
        {"layer, hubert", {{"model_type", "hubert"}, {"mask_time_prob", 0.3}}},
        {"group, wavlm", {{"model_type", "wavlm"}}},
        {"layer, wavlm", {{"model_type", "wavlm"}, {"num_buckets", 32}, {"max_bucket_distance", 100}}},
        {"layer, adapters", {{"adapter_attn_dim", 5}}},
        {"group, classifier", classifierKeys(false)},
        {"group, mixing classifier", classifierKeys(true)},
        {"layer, mixing classifier", classifierKeys(true)},
        {"layer, mixing classifier, tied", with(classifierKeys(true), {{"tie_last_hidden_states", true}})},
        {"layer, mixing classifier, adapters", with(classifierKeys(true), {{"adapter_attn_dim", 5}})},
        {"conformer", Json::object()},
        {"conformer, aligned",
         with(alignedKeys(), {{"conv_depthwise_kernel_size", 31}, {"left_max_position_embeddings", 64}})},
        {"conformer, masked", {{"mask_time_prob", 0.3}, {"mask_feature_prob", 0.3}}},
        {"conformer, adapter", {{"add_adapter", true}}},
        {"conformer, narrow adapter",
         {{"add_adapter", true}, {"num_adapter_layers", 2}, {"output_hidden_size", 16}}},
        {"conformer, mixing classifier", classifierKeys(true)},
        {"layer, odd",
         {{"conv_dim", {7, 9, 5}},
          {"conv_kernel", {12, 3, 9}},
          {"conv_stride", {10, 4, 4}},
          {"num_attention_heads", 3},
          {"num_conv_pos_embeddings", 7},
          {"num_conv_pos_embedding_groups", 3},
          {"hidden_act", "relu"},
          {"feat_extract_activation", "gelu_new"},
          {"layer_norm_eps", 0.01},
          {"do_stable_layer_norm", false}}},
    };

    for (auto& [name, config] : configs) {
        config = with(tinyConfig(name.starts_with("group")   ? ModelStyle::GroupNorm
                                 : name.starts_with("layer") ? ModelStyle::LayerNorm
                                                             : ModelStyle::Conformer),
                      config);
    }
    return configs;
}

}  // namespace wavtune::test
