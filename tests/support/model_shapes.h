#pragma once

#include "core/base/json.h"
#include "tests/support/layers.h"

namespace wavtune::test {

/// The config of a published layer-norm model of that size: XLSR-53 is 24 layers of width 1024, and XLS-R 2B
/// is 48 of 1920.
inline Json largeConfig(int layers, int width) {
    return {{"model_type", "wav2vec2"},       {"num_hidden_layers", layers}, {"hidden_size", width},
            {"intermediate_size", 4 * width}, {"num_attention_heads", 16},   {"feat_extract_norm", "layer"},
            {"do_stable_layer_norm", true},   {"conv_bias", true},           {"vocab_size", 32}};
}

}  // namespace wavtune::test
