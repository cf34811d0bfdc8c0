#include <fmt/format.h>

#include "core/speech/network/graph_builder.h"
#include "core/speech/w2v_bert/layout.h"
#include "core/speech/w2v_bert/w2v_bert.h"

namespace wavtune::speech {
namespace w2v_bert {
namespace {

using graph::Value;

Value describeFeedForward(Value input, const std::string& name, Activation activation,
                          graph::Builder& builder) {
    const Value expanded = builder.conv(builder.layerNorm(input, name + kNormSuffix), name + kIntermediate);
    return builder.conv(builder.activate(expanded, activation), name + kOutput);
}

Value describeAttention(Value input, const graph::Attention& attention, graph::Builder& builder) {
    return builder.conv(builder.attend(input, {kQuery, kKey, kValue}, attention), kAttentionOutput);
}

Value describeConvModule(const ModelConfig& config, const W2vBert& own, Value input,
                         graph::Builder& builder) {
    Value hidden = builder.glu(builder.conv(builder.layerNorm(input, kConvNorm), kGatedPointwise));
    hidden = builder.exactConv(hidden, kDepthwiseConv,
                               {.kernel = own.depthwiseKernel, .before = own.depthwiseKernel - 1});
    return builder.conv(builder.activate(builder.layerNorm(hidden, kDepthwiseNorm), config.activation),
                        kLastPointwise);
}

Value describeConformerLayer(const ModelConfig& config, const W2vBert& own, Value hidden,
                             graph::Builder& builder) {
    const graph::Attention attention{config.heads, own.leftDistance, builder.read(kDistances)};
    hidden =
        builder.join(hidden, describeFeedForward(hidden, kFirstFeedForward, config.activation, builder), 0.5);
    hidden = builder.join(hidden,
                          describeAttention(builder.layerNorm(hidden, kAttentionNorm), attention, builder));
    hidden = builder.join(hidden, describeConvModule(config, own, hidden, builder));
    hidden = builder.join(hidden, describeFeedForward(hidden, kSecondFeedForward, config.activation, builder),
                          0.5);
    return builder.layerNorm(hidden, kFinalNorm);
}

Value describeAdapter(const ModelConfig& config, const W2vBert& own, Value hidden, graph::Builder& builder) {
    const std::string prefix = config.encoderPrefix() + kAdapterPrefix;
    if (config.outputSize != config.hiddenSize) {
        builder.enter(prefix);
        hidden = builder.layerNorm(builder.conv(hidden, kAdapterProjection), kAdapterProjectionNorm);
    }
    const Windows windows = own.adapterWindows;
    const auto subsample = [&](const char* norm, const char* conv) {
        const graph::Taps taps{windows.kernel, windows.stride, windows.padding(), windows.padding()};
        return builder.glu(builder.conv(builder.layerNorm(hidden, norm), conv, taps));
    };
    for (int64_t layer = 0; layer < own.adapterLayers; ++layer) {
        builder.enter(fmt::format("{}{}{}.", prefix, kAdapterLayerPrefix, layer));
        const Value attended =
            describeAttention(subsample(kAttentionNorm, kAttentionConv), {config.heads}, builder);
        hidden = builder.join(subsample(kResidualNorm, kResidualConv), attended);
        hidden = builder.join(
            hidden, describeFeedForward(hidden, kAdapterFeedForward, own.adapterActivation, builder));
    }
    return hidden;
}

}  // namespace
}  // namespace w2v_bert

std::vector<graph::Value> W2vBert::describeEncoder(const ModelConfig& config, graph::Builder& builder) const {
    builder.enter(config.encoderPrefix());
    std::vector states = {
        builder.exactConv(builder.layerNorm(graph::Builder::kInput, kFeatureNorm), kProjection)};
    for (int64_t layer = 0; layer < config.layers; ++layer) {
        builder.enter(prefixOfLayer(config, layer));
        states.push_back(w2v_bert::describeConformerLayer(config, *this, states.back(), builder));
    }
    if (adapterLayers > 0) {
        states.back() = w2v_bert::describeAdapter(config, *this, states.back(), builder);
    }
    return states;
}

}  // namespace wavtune::speech
