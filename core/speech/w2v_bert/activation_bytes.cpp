#include <algorithm>
#include <cmath>

#include "core/speech/w2v_bert/layout.h"
#include "core/speech/w2v_bert/w2v_bert.h"

namespace wavtune::speech {
namespace {

/// A GPU's attention pads the clips, so that there are about this many times the pairs of frames.
constexpr double kPairPadding = 1.3;

BlockBytes conformerLayerBytes(const ModelConfig& config, const MicroBatchShape& microBatch, bool isTrained) {
    const W2vBert& own = w2vBertOf(config);
    const int64_t floats = microBatch.frames * config.hiddenSize * kFloatBytes;
    const int64_t values = microBatch.frames * config.hiddenSize * microBatch.valueBytes;
    const int64_t wide = microBatch.frames * config.intermediateSize * microBatch.valueBytes;
    const int64_t lowRank = microBatch.frames * 8 * config.lowRank * microBatch.valueBytes;
    // The five sums that go into norms. Then Q, K, V, the attention's output, the GLU's two halves and its
    // output, and the conv's normalised output.
    const int64_t kept = 5 * floats + 8 * values + 2 * wide + lowRank;
    // A GPU makes the position bias and its gradient for one layer at a time. A CPU upcasts Q, K and V.
    const int64_t byDistance =
        microBatch.frames * config.heads * (own.leftDistance + 1 + own.rightDistance) * kFloatBytes;
    const int64_t pairs = std::llround(kPairPadding * static_cast<double>(microBatch.pairs * config.heads));
    const int64_t attention = microBatch.onGpu
                                  ? 5 * values + byDistance + pairs * (kFloatBytes + microBatch.valueBytes)
                              : microBatch.isHalf() ? 4 * floats
                                                    : 0;
    const int64_t ends = values * (isTrained || config.lowRank > 0 ? 2 : 1);
    // By the time of the attention's backward pass, over half of what was kept has been freed.
    return {floats, kept, 2 * floats + std::max(wide + values, 4 * values + attention),
            std::max(floats + wide + ends, 2 * attention - kept / 2)};
}

BlockBytes adapterBytes(const ModelConfig& config, const MicroBatchShape& microBatch) {
    const W2vBert& own = w2vBertOf(config);
    const int64_t input = microBatch.frames * config.hiddenSize * kFloatBytes;
    const int64_t frames = microBatch.frames / own.adapterWindows.stride;
    const int64_t rows = frames * config.outputSize;
    // Two convolutions' windows and gates, the attention's five tensors, and the feed-forward block's three.
    const int64_t first =
        (rows * (2 * (own.adapterWindows.kernel + 2) + 6) + 2 * frames * config.intermediateSize) *
            microBatch.valueBytes +
        rows * kFloatBytes;
    const int64_t kept = own.adapterLayers > 1 ? 2 * first : first;
    return {microBatch.outputFrames * config.outputSize * kFloatBytes, kept, input + first / 2, 2 * input};
}

}  // namespace

BlockBytes w2vBertActivationBytes(const ModelConfig& config, const BlockLayout& block, bool isTrained,
                                  const MicroBatchShape& microBatch) {
    const int64_t hidden = microBatch.frames * config.hiddenSize * kFloatBytes;
    if (block.kind == BlockKind::Projection) {
        const int64_t features = microBatch.frames * config.featureSize * microBatch.valueBytes;
        return {hidden, features, features + 2 * hidden, features + 2 * hidden};
    }
    return block.kind == BlockKind::Layer     ? conformerLayerBytes(config, microBatch, isTrained)
           : block.kind == BlockKind::LowRank ? lowRankBytes(config, block, microBatch)
                                              : adapterBytes(config, microBatch);
}

}  // namespace wavtune::speech
