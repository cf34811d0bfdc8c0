#include "core/speech/wav2vec2/activation_bytes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/speech/wav2vec2/wav2vec2.h"

namespace wavtune::speech {
namespace {

constexpr int64_t kDoubleBytes = 8;
/// Without a kernel for packed clips, a GPU's attention pads them by about this much.
constexpr double kAttentionPadding = 1.15;

BlockBytes convEncoderBytes(const ModelConfig& config, const Wav2Vec2& own,
                            const MicroBatchShape& microBatch) {
    int64_t keptPerFrame = 0;
    int64_t widestPerFrame = 0;  // in values
    int64_t steps = config.hop();
    for (bool isFirst = true; const ConvLayer& layer : config.convLayers) {
        steps /= layer.stride;
        const int64_t values = steps * layer.channels;
        const int64_t beforeActivation = std::exchange(isFirst, false) ? kFloatBytes : microBatch.valueBytes;
        keptPerFrame +=
            values * (microBatch.valueBytes + (own.convLayerNorm ? 2 * kFloatBytes : beforeActivation));
        widestPerFrame = std::max(widestPerFrame, values);
    }
    const int64_t output = microBatch.frames * config.convLayers.back().channels * kFloatBytes;
    // A GPU encodes the clips as one signal, with a frame or two between them.
    const int64_t frames = microBatch.frames + (microBatch.onGpu ? 3 * microBatch.clips / 2 : 0);
    const int64_t piece =
        std::min(microBatch.onGpu ? frames : microBatch.longest, convPieceFrames(microBatch.onGpu)) *
        widestPerFrame;
    // A GPU folds a group norm into each clip's first conv, which is then not fused with its activation.
    const bool foldsByClip = microBatch.onGpu && !own.convLayerNorm;
    const int64_t working = piece * (foldsByClip && microBatch.isHalf() ? kFloatBytes + kHalfBytes
                                                                        : 3 * microBatch.valueBytes / 2);
    const ConvLayer& first = config.convLayers.front();
    const int64_t statistics =
        foldsByClip ? 2 * frames * config.hop() / first.stride * (first.kernel + 1) * kDoubleBytes : 0;
    return {output, frames * keptPerFrame, std::max(statistics, output + std::max(output, working)),
            output + 2 * piece * kFloatBytes};
}

BlockBytes projectionBytes(const ModelConfig& config, const Wav2Vec2& own,
                           const MicroBatchShape& microBatch) {
    const int64_t hiddenSize = config.hiddenSize;
    const int64_t rows = microBatch.frames * hiddenSize;
    const int64_t spaced = (microBatch.frames + (microBatch.clips + 1) * own.positionKernel / 2) *
                           hiddenSize * microBatch.valueBytes;
    const int64_t kernel = hiddenSize * hiddenSize / own.positionGroups * own.positionKernel;
    const int64_t fine = fineTapsOf(own.positionKernel);
    const int64_t copies = spaced * (fine + own.positionKernel / fine);
    const int64_t kept =
        microBatch.frames * (config.convLayers.back().channels * microBatch.valueBytes + 2 * kIndexBytes) +
        spaced + rows * (microBatch.valueBytes + (config.normFirst ? 0 : kFloatBytes));
    // A CPU needs the copies only for the weight's gradient, and makes them a group at a time.
    return {rows * kFloatBytes, kept,
            2 * rows * kFloatBytes + 2 * spaced + kernel * kFloatBytes + (microBatch.onGpu ? copies : 0),
            rows * kFloatBytes + 3 * spaced + 2 * kernel * kFloatBytes +
                copies / (microBatch.onGpu ? 1 : own.positionGroups)};
}

BlockBytes transformerLayerBytes(const ModelConfig& config, const MicroBatchShape& microBatch,
                                 bool isTrained) {
    const int64_t rows = microBatch.frames * config.hiddenSize;
    const int64_t wide = microBatch.frames * config.intermediateSize * microBatch.valueBytes;
    // WavLM keeps its bias and, unless a GPU fuses them, the weights of all pairs, with their dropout.
    const bool isBiased = config.distanceBuckets > 0;
    const int64_t perPair =
        kFloatBytes +
        (microBatch.onGpu ? microBatch.valueBytes : kFloatBytes * (config.attentionDropout > 0 ? 3 : 1));
    const int64_t biased = isBiased ? microBatch.pairs * config.heads * perPair + rows * kFloatBytes : 0;
    const int64_t biasedClip =
        isBiased ? microBatch.longest * microBatch.longest * config.heads * 3 * kFloatBytes : 0;
    // Q, K, V and the output. Where clips are padded or taken one by one, the output is also kept joined.
    const bool isPadded = microBatch.onGpu && config.attentionDropout > 0 && !microBatch.impliesFlash;
    const double attentionValues = isBiased ? 5 : isPadded ? 4 * kAttentionPadding + 1 : 4;
    const int64_t attention =
        std::llround(attentionValues * static_cast<double>(rows * microBatch.valueBytes));
    const int64_t sums = (config.normFirst ? 1 : 2) * rows * kFloatBytes;
    const int64_t statistics = microBatch.frames * config.heads * kFloatBytes;
    const int64_t lowRank = microBatch.frames * 6 * config.lowRank * microBatch.valueBytes;
    // In half precision, a CPU's attention upcasts Q, K and V to fp32, and has an fp32 output.
    const int64_t upcast = microBatch.isHalf() && !microBatch.onGpu ? 4 * rows * kFloatBytes : 0;
    const int64_t ends = rows * microBatch.valueBytes * (isTrained || config.lowRank > 0 ? 2 : 1);
    return {rows * kFloatBytes, attention + biased + sums + wide + statistics + lowRank,
            2 * rows * kFloatBytes + std::max(wide + rows * microBatch.valueBytes, attention) + upcast +
                biasedClip,
            rows * kFloatBytes + wide + ends + upcast + biasedClip};
}

}  // namespace

BlockBytes wav2vec2ActivationBytes(const ModelConfig& config, const BlockLayout& block, bool isTrained,
                                   const MicroBatchShape& microBatch) {
    const int64_t hidden = microBatch.frames * config.hiddenSize * kFloatBytes;
    switch (block.kind) {
    case BlockKind::FrontEnd:
        return convEncoderBytes(config, wav2vec2Of(config), microBatch);
    case BlockKind::Projection:
        return projectionBytes(config, wav2vec2Of(config), microBatch);
    case BlockKind::LowRank:
        return lowRankBytes(config, block, microBatch);
    case BlockKind::Layer:
        return transformerLayerBytes(config, microBatch, isTrained);
    case BlockKind::Adapter:
        return {hidden, isTrained ? hidden : 0, 3 * hidden, 3 * hidden};
    case BlockKind::FinalNorm:
    case BlockKind::Subsampler:
    case BlockKind::Head:
        break;
    }
    return {hidden, 0, hidden, 2 * hidden};
}

}  // namespace wavtune::speech
