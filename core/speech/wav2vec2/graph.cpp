#include <cmath>

#include <fmt/format.h>

#include "core/speech/network/graph_builder.h"
#include "core/speech/wav2vec2/layout.h"
#include "core/speech/wav2vec2/wav2vec2.h"

namespace wavtune::speech {
namespace wav2vec2 {
namespace {

using graph::Floats;
using graph::Value;

Value describeConvEncoder(const ModelConfig& config, const Wav2Vec2& own, graph::Builder& builder) {
    Value hidden = graph::Builder::kInput;
    for (size_t i = 0; const ConvLayer& layer : config.convLayers) {
        builder.enter(fmt::format("{}{}{}", config.encoderPrefix(), kConvPrefix, i));
        const bool isFirst = i++ == 0;
        const graph::Taps taps{layer.kernel, layer.stride};
        hidden = isFirst ? builder.exactConv(hidden, kConv, taps) : builder.conv(hidden, kConv, taps);
        if (own.convLayerNorm) {
            hidden = builder.layerNorm(hidden, kConvNorm, kDefaultNormEpsilon);
        } else if (isFirst) {
            hidden = builder.add(
                {graph::ClipNorm{builder.normOf(kConvNorm, kDefaultNormEpsilon)}, {hidden}, layer.channels});
        }
        hidden = builder.activate(hidden, own.convActivation);
    }
    return hidden;
}

Value describePositionalConv(const ModelConfig& config, const Wav2Vec2& own, Value input,
                             graph::Builder& builder) {
    const int64_t kernel = own.positionKernel;
    // Weight norm gives each tap its own length.
    const auto filter = [=, magnitudes = builder.read(kPositionMagnitude),
                         directions = builder.reader(kPositionDirection),
                         inputs = config.hiddenSize / own.positionGroups] {
        Floats values = directions();
        std::vector<double> squares(kernel);
        for (auto taps = values.begin(); taps != values.end(); taps += kernel) {
            std::transform(squares.begin(), squares.end(), taps, squares.begin(),
                           [](double sum, double value) { return sum + value * value; });
        }
        Floats factors(kernel);
        std::ranges::transform(magnitudes, squares, factors.begin(), [](float length, double sum) {
            return static_cast<float>(length / std::sqrt(sum));
        });
        for (auto taps = values.begin(); taps != values.end(); taps += kernel) {
            std::transform(factors.begin(), factors.end(), taps, taps, std::multiplies());
        }
        return graph::transposed(values, inputs, kernel);
    };
    const graph::Conv conv{
        {kernel, 1, kernel / 2, (kernel - 1) / 2}, own.positionGroups, filter, builder.read(kPositionBias)};
    return builder.join(
        input, builder.activate(builder.add({conv, {input}, config.hiddenSize}), own.convActivation));
}

/// WavLM's bias by distance, which all layers share; else plain attention.
graph::Attention sharedAttentionOf(const ModelConfig& config, graph::Builder& builder) {
    graph::Attention attention{.heads = config.heads};
    if (config.distanceBuckets > 0) {
        attention.left = config.bucketedDistance;
        const Floats table = builder.read(kPositionBiasTable);
        const std::vector<int64_t> buckets = bucketsOfDistances(attention.left + 1, config);
        for (int64_t head = 0; head < config.heads; ++head) {
            for (const int64_t bucket : buckets) {
                attention.biases.push_back(table[bucket * config.heads + head]);
            }
        }
    }
    return attention;
}

/// HF gives each head's part of a frame to one linear layer, and sums its 8 outputs in two halves.
Value describeGates(const ModelConfig& config, Value input, graph::Builder& builder) {
    const auto summed = [&](const char* suffix) {
        const Floats all = builder.read(std::string(kGate) + suffix);
        const size_t row = all.size() / 8;
        Floats sums(2 * row * config.heads);
        for (size_t i = 0; i < all.size() * config.heads; ++i) {
            sums[i / (4 * row) * row + i % row] += all[i % all.size()];
        }
        return sums;
    };
    const graph::Conv conv{
        {}, config.heads, [weight = summed(".weight")] { return weight; }, summed(".bias"), /*isExact=*/true};
    return builder.add({conv, {input}, 2 * config.heads});
}

Value describeLayer(const ModelConfig& config, Value hidden, graph::Attention attention,
                    graph::Builder& builder) {
    const auto addBranch = [&](const char* norm, const std::function<Value(Value)>& branch) {
        hidden = builder.join(hidden, branch(config.normFirst ? builder.layerNorm(hidden, norm) : hidden));
        hidden = config.normFirst ? hidden : builder.layerNorm(hidden, norm);
    };
    addBranch(kAttentionNorm, [&](Value input) {
        std::vector<Value> gates;
        if (config.distanceBuckets > 0) {
            gates = {describeGates(config, input, builder)};
            attention.gateScales = builder.read(kGateScale);
        }
        return builder.conv(builder.attend(input, {kQuery, kKey, kValue}, attention, gates),
                            kAttentionOutput);
    });
    addBranch(kFeedForwardNorm, [&](Value input) {
        return builder.conv(builder.activate(builder.conv(input, kIntermediate), config.activation),
                            kFeedForwardOutput);
    });
    if (config.adapterSize == 0) {
        return hidden;
    }
    const Value narrow =
        builder.exactConv(builder.layerNorm(hidden, kAdapterNorm, kDefaultNormEpsilon), kAdapterDown);
    return builder.join(hidden, builder.exactConv(builder.activate(narrow, Activation::Relu), kAdapterUp));
}

}  // namespace
}  // namespace wav2vec2

std::vector<graph::Value> Wav2Vec2::describeEncoder(const ModelConfig& config,
                                                    graph::Builder& builder) const {
    graph::Value hidden = wav2vec2::describeConvEncoder(config, *this, builder);
    builder.enter(config.encoderPrefix());
    hidden =
        builder.exactConv(normalisesFeatures ? builder.layerNorm(hidden, kFeatureNorm) : hidden, kProjection);
    hidden = wav2vec2::describePositionalConv(config, *this, hidden, builder);
    std::vector states = {config.normFirst ? hidden : builder.layerNorm(hidden, kEncoderNorm)};

    graph::Attention attention;
    for (int64_t layer = 0; layer < config.layers; ++layer) {
        builder.enter(prefixOfLayer(config, layer));
        if (layer == 0) {
            attention = wav2vec2::sharedAttentionOf(config, builder);
        }
        states.push_back(wav2vec2::describeLayer(config, states.back(), attention, builder));
    }
    if (config.normFirst && !config.skipsFinalNorm) {
        builder.enter(config.encoderPrefix());
        states.back() = builder.layerNorm(states.back(), kEncoderNorm);
    }
    return states;
}

}  // namespace wavtune::speech
