#include "core/speech/wav2vec2/layout.h"

#include <algorithm>

#include "core/speech/wav2vec2/wav2vec2.h"

namespace wavtune::speech {
namespace {

BlockLayout layOutConvEncoder(const ModelConfig& config, const Wav2Vec2& own) {
    BlockBuilder block(BlockKind::FrontEnd, "the conv encoder",
                       config.encoderPrefix() + wav2vec2::kConvPrefix);
    int64_t inputs = 1;
    for (size_t i = 0; i < config.convLayers.size(); ++i) {
        const ConvLayer& layer = config.convLayers[i];
        const std::string number = std::to_string(i);
        block.add(number + wav2vec2::kConvWeight, {layer.channels, inputs, layer.kernel}, true);
        if (own.convBias) {
            block.add(number + wav2vec2::kConvBias, {layer.channels}, false);
        }
        if (own.convLayerNorm || i == 0) {
            block.addNorm(number + wav2vec2::kConvNorm, layer.channels);
        }
        inputs = layer.channels;
    }
    return block.finish();
}

BlockLayout layOutProjection(const ModelConfig& config, const Wav2Vec2& own) {
    BlockBuilder block(BlockKind::Projection, "the projection", config.encoderPrefix());
    block.addFeatureProjection(config, own.normalisesFeatures);
    block.add(wav2vec2::kPositionMagnitude, {1, 1, own.positionKernel}, true);
    block.add(wav2vec2::kPositionDirection,
              {config.hiddenSize, config.hiddenSize / own.positionGroups, own.positionKernel}, true);
    block.add(wav2vec2::kPositionBias, {config.hiddenSize}, false);
    if (!config.normFirst) {
        block.addNorm(kEncoderNorm, config.hiddenSize);
    }
    return block.finish();
}

/// The inputs and outputs of one of wav2vec2::kLinears.
std::pair<int64_t, int64_t> sidesOf(std::string_view linear, const ModelConfig& config) {
    return {linear == wav2vec2::kFeedForwardOutput ? config.intermediateSize : config.hiddenSize,
            linear == wav2vec2::kIntermediate ? config.intermediateSize : config.hiddenSize};
}

BlockLayout layOutLowRank(const ModelConfig& config, int64_t layer) {
    BlockBuilder block = partOfLayer(BlockKind::LowRank, "LoRA for ", config, layer);
    for (const std::string name : wav2vec2::kLinears) {
        const auto [inputs, outputs] = sidesOf(name, config);
        block.addLowRank(name, inputs, outputs, config.lowRank);
    }
    return block.finish();
}

BlockLayout layOutTransformerLayer(const ModelConfig& config, int64_t layer) {
    BlockBuilder block = partOfLayer(BlockKind::Layer, "", config, layer);
    // Q, K and V lie side by side, so that one matmul computes all three.
    for (const std::string name : wav2vec2::kLinears) {
        if (name == wav2vec2::kIntermediate) {
            block.addNorm(wav2vec2::kAttentionNorm, config.hiddenSize);
        }
        const auto [inputs, outputs] = sidesOf(name, config);
        block.addLinear(name, inputs, outputs);
    }
    block.addNorm(wav2vec2::kFeedForwardNorm, config.hiddenSize);
    if (config.distanceBuckets > 0) {
        block.add(wav2vec2::kGateScale, {1, config.heads, 1, 1}, true);
        block.addLinear(wav2vec2::kGate, config.hiddenSize / config.heads, 8);
    }
    if (config.distanceBuckets > 0 && layer == 0) {
        block.add(wav2vec2::kPositionBiasTable, {config.distanceBuckets, config.heads}, true);
    }
    return block.finish();
}

BlockLayout layOutAdapter(const ModelConfig& config, int64_t layer) {
    BlockBuilder block = partOfLayer(BlockKind::Adapter, "the adapter of ", config, layer);
    block.addNorm(wav2vec2::kAdapterNorm, config.hiddenSize, /*mayBeNew=*/true);
    block.addLinear(wav2vec2::kAdapterDown, config.hiddenSize, config.adapterSize, /*mayBeNew=*/true);
    block.addLinear(wav2vec2::kAdapterUp, config.adapterSize, config.hiddenSize, /*mayBeNew=*/true);
    return block.finish();
}

BlockLayout layOutFinalNorm(const ModelConfig& config) {
    BlockBuilder block(BlockKind::FinalNorm, "the last norm", config.encoderPrefix());
    block.addNorm(kEncoderNorm, config.hiddenSize);
    return block.finish();
}

}  // namespace

std::vector<BlockLayout> layOutWav2Vec2(const ModelConfig& config) {
    const Wav2Vec2& own = wav2vec2Of(config);
    std::vector<BlockLayout> blocks = {layOutConvEncoder(config, own), layOutProjection(config, own)};
    for (int64_t layer = 0; layer < config.layers; ++layer) {
        if (config.lowRank > 0) {
            blocks.push_back(layOutLowRank(config, layer));
        }
        blocks.push_back(layOutTransformerLayer(config, layer));
        if (config.adapterSize > 0) {
            blocks.push_back(layOutAdapter(config, layer));
        }
    }
    if (config.adapterSize > 0) {
        blocks.push_back(layOutFinalNorm(config));
    }
    return blocks;
}

// HF's order is that in which its modules are made.
HfPlace hfPlaceInWav2Vec2(const BlockLayout& block, const TensorLayout& tensor) {
    using namespace wav2vec2;
    const bool decays = tensor.offset < block.decayedSize || tensor.name.ends_with(kMaskEmbedding);
    return {
        !decays,
        tensor.firstMatch({kLayerWeights, kMaskEmbedding, kConvPrefix, kFeatureNorm, kProjection,
                           kPositionMagnitude, kPositionDirection, kPositionBias, kEncoderNorm,
                           kLayerPrefix}),
        block.layer,
        tensor.firstMatch({kGateScale, kKey, kValue, kQuery, kAttentionOutput, kGate, kPositionBiasTable})};
}

}  // namespace wavtune::speech
