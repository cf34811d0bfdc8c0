#include "core/speech/network/heads.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/speech/network/graph_builder.h"

namespace wavtune::speech {
namespace {

/// CTC's table has two rows per label. Fast speech has about 17 letters a second, which is 50 frames.
constexpr double kCtcRowsPerFrame = 0.7;

BlockBytes ctcHeadBytes(const ModelConfig& config, const MicroBatchShape& microBatch) {
    const int64_t rows = microBatch.outputFrames * config.outputSize;
    const int64_t logits = microBatch.outputFrames * config.classes * kFloatBytes;
    // Our GPU kernel takes the clips packed. ATen's takes them padded, and fills its second table on the way
    // back.
    const int64_t subsampling = config.hop() / config.architecture->encoderHop();
    const int64_t longest = microBatch.longest / subsampling;
    const int64_t padded = microBatch.onGpu ? 0 : microBatch.clips * longest;
    const int64_t sideBySide = padded * config.classes * kFloatBytes;
    const int64_t cells = microBatch.onGpu ? 2 * microBatch.pairs / subsampling : padded * microBatch.longest;
    const int64_t tables = std::llround(kCtcRowsPerFrame * static_cast<double>(cells)) * kFloatBytes;
    const int64_t input = config.normFirst || config.finalDropout > 0 ? rows * kFloatBytes : 0;
    // The conv head keeps its activations' inputs, and each convolution's windows.
    const int64_t convs =
        microBatch.outputFrames * config.convHeadSize * 2 * (1 + kConvHeadKernel) * kFloatBytes;
    const int64_t kept = input + convs + logits + padded * kIndexBytes + sideBySide + tables;
    return {logits, kept, logits + kept,
            std::max(microBatch.onGpu ? 2 * logits : sideBySide + tables, 2 * rows * kFloatBytes)};
}

/// The mean over the clip comes first, as all that HF does before it is linear.
graph::Value describePooling(const ModelConfig& config, std::span<const graph::Value> states,
                             graph::Builder& builder) {
    const auto meanOf = [&](graph::Value state) {
        return builder.add({graph::Mean(), {state}, config.hiddenSize});
    };
    if (!config.mixesLayers) {
        return meanOf(states.back());
    }
    std::vector<graph::Value> means(states.size());
    std::ranges::transform(states, means.begin(), meanOf);
    graph::Floats shares = builder.read(kLayerWeights);
    const float highest = std::ranges::max(shares);
    std::ranges::transform(shares, shares.begin(), [&](float weight) { return std::exp(weight - highest); });
    const float total = std::reduce(shares.begin(), shares.end());
    std::ranges::transform(shares, shares.begin(), [&](float share) { return share / total; });
    return builder.add({graph::Sum{shares}, means, config.hiddenSize});
}

}  // namespace

void describeHead(const ModelConfig& config, const std::vector<graph::Value>& states,
                  graph::Builder& builder) {
    builder.enter("");
    graph::Value hidden = states.back();
    graph::Taps taps;
    if (config.task->poolsFrames) {
        hidden = builder.exactConv(describePooling(config, states, builder), kProjector);
    } else if (config.convHeadSize > 0) {
        const int64_t width = config.outputSize;
        hidden =
            builder.add({graph::ClipNorm{{graph::Floats(width, 1), graph::Floats(width), kConvHeadEpsilon}},
                         {hidden},
                         width});
        hidden = builder.activate(builder.exactConv(hidden, kConvHeadProjection), Activation::Gelu);
        taps = {kConvHeadKernel, 1, kConvHeadKernel / 2, kConvHeadKernel / 2};
        hidden = builder.activate(builder.exactConv(hidden, kConvHeadConv, taps), Activation::Gelu);
    }
    builder.exactConv(hidden, std::string(config.task->headName), taps);
}

BlockLayout layOutHead(const ModelConfig& config) {
    BlockBuilder block(BlockKind::Head, "the head", "");
    if (config.headHasFinalNorm()) {
        block.addNorm(config.encoderPrefix() + kEncoderNorm, config.hiddenSize);
    }
    if (config.mixesLayers) {
        block.add(kLayerWeights, {config.layers + 1}, true, Fill::EqualShares);
    }
    int64_t inputs = config.outputSize;
    if (config.task->poolsFrames) {
        block.addLinear(kProjector, inputs, config.classifierProjSize, /*mayBeNew=*/true);
        inputs = config.classifierProjSize;
    }
    if (config.convHeadSize > 0) {
        for (const std::string name : {kConvHeadProjection, kConvHeadConv}) {
            block.add(name + ".weight", {config.convHeadSize, inputs}, true, Fill::ByInputs);
            block.add(name + ".bias", {config.convHeadSize}, false, Fill::Zeros);
            inputs = kConvHeadKernel * config.convHeadSize;
        }
    }
    block.addLinear(std::string(config.task->headName), inputs, config.classes, /*mayBeNew=*/true);
    return block.finish();
}

BlockBytes headBytes(const ModelConfig& config, const MicroBatchShape& microBatch) {
    const int64_t hidden = microBatch.frames * config.hiddenSize * kFloatBytes;
    return config.task->poolsFrames ? BlockBytes{0, 0, config.normFirst ? hidden : 0, 2 * hidden}
                                    : ctcHeadBytes(config, microBatch);
}

}  // namespace wavtune::speech
