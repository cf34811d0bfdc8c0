#include "core/speech/w2v_bert/layout.h"

#include <fmt/core.h>

#include "core/speech/w2v_bert/w2v_bert.h"

namespace wavtune::speech {
namespace w2v_bert {
namespace {

BlockLayout layOutProjection(const ModelConfig& config) {
    BlockBuilder block(BlockKind::Projection, "the projection", config.encoderPrefix());
    block.addFeatureProjection(config, /*hasNorm=*/true);
    return block.finish();
}

/// The inputs and outputs of one of linears().
std::pair<int64_t, int64_t> sidesOf(std::string_view linear, const ModelConfig& config) {
    return {linear.ends_with(kOutput) ? config.intermediateSize : config.hiddenSize,
            linear.ends_with(kIntermediate) ? config.intermediateSize : config.hiddenSize};
}

BlockLayout layOutLowRank(const ModelConfig& config, int64_t layer) {
    BlockBuilder block = partOfLayer(BlockKind::LowRank, "LoRA for ", config, layer);
    for (const std::string& name : linears()) {
        const auto [inputs, outputs] = sidesOf(name, config);
        block.addLowRank(name, inputs, outputs, config.lowRank);
    }
    return block.finish();
}

BlockLayout layOutConformerLayer(const ModelConfig& config, const W2vBert& own, int64_t layer) {
    const int64_t hiddenSize = config.hiddenSize;
    BlockBuilder block = partOfLayer(BlockKind::Layer, "", config, layer);
    // The matmuls' weights come first, with Q, K and V side by side.
    for (const std::string& name : linears()) {
        const auto [inputs, outputs] = sidesOf(name, config);
        block.addLinear(name, inputs, outputs);
    }
    block.add(fmt::format("{}.weight", kGatedPointwise), {2 * hiddenSize, hiddenSize, 1}, true);
    block.add(fmt::format("{}.weight", kLastPointwise), {hiddenSize, hiddenSize, 1}, true);
    block.add(kDepthwise, {hiddenSize, 1, own.depthwiseKernel}, true);
    block.add(kDistances, {own.leftDistance + 1 + own.rightDistance, hiddenSize / config.heads}, true);
    for (const std::string name : {kFirstFeedForward, kSecondFeedForward}) {
        block.addNorm(name + kNormSuffix, hiddenSize);
    }
    for (const char* name : {kAttentionNorm, kConvNorm, kDepthwiseNorm, kFinalNorm}) {
        block.addNorm(name, hiddenSize);
    }
    return block.finish();
}

/// In HF's order.
BlockLayout layOutAdapter(const ModelConfig& config, const W2vBert& own) {
    constexpr bool kMayBeNew = true;
    const int64_t size = config.outputSize;
    BlockBuilder block(BlockKind::Subsampler, "the adapter", config.encoderPrefix() + kAdapterPrefix);
    if (size != config.hiddenSize) {
        block.addLinear(kAdapterProjection, config.hiddenSize, size, kMayBeNew);
        block.addNorm(kAdapterProjectionNorm, size, kMayBeNew);
    }
    for (int64_t layer = 0; layer < own.adapterLayers; ++layer) {
        const std::string prefix = fmt::format("{}{}.", kAdapterLayerPrefix, layer);
        for (const auto& [norm, conv] :
             {std::pair(kResidualNorm, kResidualConv), {kAttentionNorm, kAttentionConv}}) {
            block.addNorm(prefix + norm, size, kMayBeNew);
            block.add(prefix + conv + ".weight", {2 * size, size, own.adapterWindows.kernel}, true,
                      Fill::Kaiming);
            block.add(prefix + conv + ".bias", {2 * size}, false, Fill::Zeros);
        }
        for (const char* name : {kQuery, kKey, kValue, kAttentionOutput}) {
            block.addLinear(prefix + name, size, size, kMayBeNew);
        }
        const std::string feedForward = prefix + kAdapterFeedForward;
        block.addNorm(feedForward + kNormSuffix, size, kMayBeNew);
        block.addLinear(feedForward + kIntermediate, size, config.intermediateSize, kMayBeNew);
        block.addLinear(feedForward + kOutput, config.intermediateSize, size, kMayBeNew);
    }
    return block.finish();
}

}  // namespace

std::vector<std::string> linears() {
    std::vector<std::string> names = {kQuery, kKey, kValue, kAttentionOutput};
    for (const std::string feedForward : {kFirstFeedForward, kSecondFeedForward}) {
        names.insert(names.end(), {feedForward + kIntermediate, feedForward + kOutput});
    }
    return names;
}

}  // namespace w2v_bert

std::vector<BlockLayout> layOutW2vBert(const ModelConfig& config) {
    const W2vBert& own = w2vBertOf(config);
    std::vector<BlockLayout> blocks = {w2v_bert::layOutProjection(config)};
    for (int64_t layer = 0; layer < config.layers; ++layer) {
        if (config.lowRank > 0) {
            blocks.push_back(w2v_bert::layOutLowRank(config, layer));
        }
        blocks.push_back(w2v_bert::layOutConformerLayer(config, own, layer));
    }
    if (own.adapterLayers > 0) {
        blocks.push_back(w2v_bert::layOutAdapter(config, own));
    }
    return blocks;
}

// HF's order is that in which its modules are made.
HfPlace hfPlaceInW2vBert(const BlockLayout& block, const TensorLayout& tensor) {
    using namespace w2v_bert;
    const bool decays = tensor.offset < block.decayedSize || tensor.name.ends_with(kMaskEmbedding);
    const size_t inLayer = tensor.firstMatch({"ffn1_", kFirstFeedForward, kAttentionNorm, "self_attn.",
                                              kConvNorm, kGatedPointwise, kDepthwise, kDepthwiseNorm,
                                              kLastPointwise, "ffn2_", kSecondFeedForward});
    return {!decays,
            tensor.firstMatch(
                {kLayerWeights, kMaskEmbedding, kFeatureNorm, kProjection, kLayerPrefix, ".adapter."}),
            block.layer, block.layer < 0 ? 0 : inLayer};
}

}  // namespace wavtune::speech
