#include "core/train/memory/footprint.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/speech/audio/audio.h"

namespace wavtune {
namespace {

constexpr int64_t kFloat = 4;
constexpr int64_t kHalf = 2;
constexpr int64_t kDouble = 8;
constexpr int64_t kIndex = 8;
/// Sharding and offload fill one buffer while they use the other.
constexpr int64_t kLanes = 2;
/// CTC's table has two rows per label. Fast speech has about 17 letters a second, which is 50 frames.
constexpr double kCtcRowsPerFrame = 0.7;

/// Without a kernel for packed clips, a GPU's attention pads them by about this much.
constexpr double kAttentionPadding = 1.15;
/// The positional conv copies its input so many times, and gets so many partial results; see its kernel.
constexpr int64_t kFineTaps = 16;

/// Adds one rank's slices of one kind of state, and returns what that takes on the device.
int64_t placeSlices(StateBytes& bytes, Offload offload, int64_t total, int64_t largest, bool onGpu) {
    if (offload == Offload::None) {
        return total;
    }
    (offload == Offload::Cpu ? bytes.inHostMemory : bytes.inFiles) += total;
    if (offload == Offload::Nvme && onGpu) {
        bytes.inHostMemory += largest;  // Between the file and the device.
    }
    return kLanes * largest;
}

}  // namespace

struct Footprint::MicroBatchShape {
    int64_t clips = 0;
    int64_t frames = 0;
    int64_t longest = 0;        ///< frames
    int64_t pairs = 0;          ///< of frames in the same clip
    int64_t value = 0;          ///< bytes of a value in matrix products
    bool impliesFlash = false;  ///< every GPU with bf16 has FlashAttention
    int64_t inputBytes = 0;

    bool isHalf() const { return value == kHalf; }
};

Footprint::Footprint(const ModelConfig& config, const Trained& trained, bool onGpu)
    : config_(config), blocks_(layOutNetwork(config)), trained_(trained), onGpu_(onGpu) {}

StateBytes Footprint::state(const EngineSettings& settings, int64_t worldSize) const {
    const int64_t parts = settings.zeroStage > 0 ? worldSize : 1;
    // Bytes of one rank's slices.
    int64_t all = 0;
    int64_t largest = 0;
    int64_t trained = 0;
    int64_t largestTrained = 0;
    int64_t halves = 0;  // Of the layers, which alone have half-precision copies.
    int64_t largestHalf = 0;
    for (const BlockLayout& block : blocks_) {
        const int64_t slice = block.sliceSize(parts) * kFloat;
        all += slice;
        largest = std::max(largest, slice);
        if (block.kind == BlockKind::TransformerLayer && settings.precision != Precision::Fp32) {
            halves += block.sliceSize(parts) * kHalf;
            largestHalf = std::max(largestHalf, block.sliceSize(parts) * kHalf);
        }
        if (block.isTrained(trained_)) {
            trained += slice;
            largestTrained = std::max(largestTrained, slice);
        }
    }
    StateBytes bytes;
    const auto placeTrained = [&] {
        return placeSlices(bytes, settings.optimizerOffload, trained, largestTrained, onGpu_);
    };
    bytes.weights = settings.zeroStage < 3 ? (all + halves) * parts
                                           : placeSlices(bytes, settings.paramOffload, all, largest, onGpu_) +
                                                 kLanes * (largest + largestHalf) * parts;
    bytes.gradients =
        settings.zeroStage < 2 ? trained * parts : placeTrained() + kLanes * largestTrained * parts;
    if (settings.reducesInHalf) {
        bytes.gradients += kLanes * largestTrained * parts * kHalf / kFloat;
    }
    bytes.optimizer = placeTrained();
    bytes.optimizer += placeTrained();
    return bytes;
}

int64_t Footprint::training(const EngineSettings& settings, std::span<const double> clips) const {
    const MicroBatchShape microBatch = shapeOf(settings, clips);
    int64_t held = 0;
    int64_t peak = 0;
    int64_t walkedBack = 0;
    for (const BlockLayout& block : blocks_) {
        const BlockBytes bytes = bytesOf(block, microBatch);
        if (walkedBack == 0 && !block.isTrained(trained_)) {
            peak = std::max(peak, held + bytes.forward);
            held = bytes.output;
            continue;
        }
        // The backward walk finds everything before a stage as the forward walk left it.
        peak = std::max(peak, held + std::max(bytes.forward, bytes.output + bytes.kept + bytes.backward));
        held += bytes.output + (walkedBack++ < settings.recomputedBlocks ? 0 : bytes.kept);
    }
    return microBatch.inputBytes + derivedWeights(microBatch.value) + peak;
}

int64_t Footprint::evaluation(const EngineSettings& settings, std::span<const double> clips) const {
    const MicroBatchShape microBatch = shapeOf(settings, clips);
    int64_t input = 0;
    int64_t peak = 0;
    for (const BlockLayout& block : blocks_) {
        const BlockBytes bytes = bytesOf(block, microBatch);
        peak = std::max(peak, input + bytes.forward);
        input = bytes.output;
    }
    return microBatch.inputBytes + derivedWeights(microBatch.value) + peak;
}

int64_t Footprint::recomputableBlocks() const {
    const auto head = blocks_.end() - 1;
    return head - std::find_if(blocks_.begin(), head,
                               [this](const BlockLayout& block) { return block.isTrained(trained_); });
}

int64_t Footprint::weightCount() const {
    int64_t count = 0;
    for (const BlockLayout& block : blocks_) {
        count += block.size;
    }
    return count;
}

int64_t Footprint::trainedWeightCount() const {
    int64_t count = 0;
    for (const BlockLayout& block : blocks_) {
        count += block.isTrained(trained_) ? block.size : 0;
    }
    return count;
}

int64_t Footprint::largestBlockBytes() const {
    return std::ranges::max(blocks_, {}, &BlockLayout::size).size * kFloat;
}

Footprint::MicroBatchShape Footprint::shapeOf(const EngineSettings& settings,
                                              std::span<const double> clips) const {
    MicroBatchShape microBatch{.clips = std::ssize(clips),
                               .value = settings.precision == Precision::Fp32 ? kFloat : kHalf,
                               .impliesFlash = settings.precision == Precision::Bf16};
    for (const double seconds : clips) {
        const int64_t samples = std::llround(seconds * kSampleRate);
        microBatch.frames += config_.framesOf(samples);
        microBatch.longest = std::max(microBatch.longest, config_.framesOf(samples));
        microBatch.pairs += config_.framesOf(samples) * config_.framesOf(samples);
        microBatch.inputBytes += samples * kFloat;
    }
    microBatch.inputBytes += config_.featureMask.probability > 0 ? microBatch.frames * config_.hiddenSize : 0;
    microBatch.inputBytes += config_.classifies() ? microBatch.clips * microBatch.frames * kFloat : 0;
    return microBatch;
}

Footprint::BlockBytes Footprint::bytesOf(const BlockLayout& block, const MicroBatchShape& microBatch) const {
    const int64_t hidden = microBatch.frames * config_.hiddenSize * kFloat;
    switch (block.kind) {
    case BlockKind::ConvEncoder:
        return convEncoder(microBatch);
    case BlockKind::Projection:
        return projection(microBatch);
    case BlockKind::LowRank:
        // It hands on its input, which the layer then counts no second time.
        return {2 * block.size * kFloat, 0, 2 * block.size * kFloat, 2 * hidden};
    case BlockKind::TransformerLayer:
        return transformerLayer(microBatch, block.isTrained(trained_));
    case BlockKind::Adapter:
        return {hidden, block.isTrained(trained_) ? hidden : 0, 3 * hidden, 3 * hidden};
    case BlockKind::FinalNorm:
        return {hidden, 0, hidden, 2 * hidden};
    case BlockKind::Head:
        break;
    }
    return config_.classifies() ? BlockBytes{0, 0, config_.normFirst ? hidden : 0, 2 * hidden}
                                : ctcHead(microBatch);
}

int64_t Footprint::derivedWeights(int64_t value) const {
    int64_t count = config_.hiddenSize * config_.hiddenSize / config_.positionGroups * config_.positionKernel;
    for (int64_t inputs = 1; const ConvLayer& layer : config_.convLayers) {
        count += layer.channels * layer.kernel * std::exchange(inputs, layer.channels);
    }
    return count * value;
}

Footprint::BlockBytes Footprint::convEncoder(const MicroBatchShape& microBatch) const {
    int64_t keptPerFrame = 0;
    int64_t widestPerFrame = 0;  // in values
    int64_t steps = config_.hop();
    for (bool isFirst = true; const ConvLayer& layer : config_.convLayers) {
        steps /= layer.stride;
        const int64_t values = steps * layer.channels;
        const int64_t beforeActivation = std::exchange(isFirst, false) ? kFloat : microBatch.value;
        keptPerFrame += values * (microBatch.value + (config_.convLayerNorm ? 2 * kFloat : beforeActivation));
        widestPerFrame = std::max(widestPerFrame, values);
    }
    const int64_t output = microBatch.frames * config_.convLayers.back().channels * kFloat;
    // A GPU encodes the clips as one signal, with a frame or two between them.
    const int64_t frames = microBatch.frames + (onGpu_ ? 3 * microBatch.clips / 2 : 0);
    const int64_t piece =
        std::min(onGpu_ ? frames : microBatch.longest, convPieceFrames(onGpu_)) * widestPerFrame;
    // A GPU folds a group norm into each clip's first conv, which is then not fused with its activation.
    const bool foldsByClip = onGpu_ && !config_.convLayerNorm;
    const int64_t working =
        piece * (foldsByClip && microBatch.isHalf() ? kFloat + kHalf : 3 * microBatch.value / 2);
    const ConvLayer& first = config_.convLayers.front();
    const int64_t statistics =
        foldsByClip ? 2 * frames * config_.hop() / first.stride * (first.kernel + 1) * kDouble : 0;
    return {output, frames * keptPerFrame, std::max(statistics, output + std::max(output, working)),
            output + 2 * piece * kFloat};
}

Footprint::BlockBytes Footprint::projection(const MicroBatchShape& microBatch) const {
    const int64_t hiddenSize = config_.hiddenSize;
    const int64_t rows = microBatch.frames * hiddenSize;
    const int64_t spaced = (microBatch.frames + (microBatch.clips + 1) * config_.positionKernel / 2) *
                           hiddenSize * microBatch.value;
    const int64_t kernel = hiddenSize * hiddenSize / config_.positionGroups * config_.positionKernel;
    const int64_t fine = std::gcd(config_.positionKernel, kFineTaps);
    const int64_t copies = spaced * (fine + config_.positionKernel / fine);
    const int64_t kept =
        microBatch.frames * (config_.convLayers.back().channels * microBatch.value + 2 * kIndex) + spaced +
        rows * (microBatch.value + (config_.normFirst ? 0 : kFloat));
    // A CPU needs the copies only for the weight's gradient, and makes them a group at a time.
    return {
        rows * kFloat, kept, 2 * rows * kFloat + 2 * spaced + kernel * kFloat + (onGpu_ ? copies : 0),
        rows * kFloat + 3 * spaced + 2 * kernel * kFloat + copies / (onGpu_ ? 1 : config_.positionGroups)};
}

Footprint::BlockBytes Footprint::transformerLayer(const MicroBatchShape& microBatch, bool isTrained) const {
    const int64_t rows = microBatch.frames * config_.hiddenSize;
    const int64_t wide = microBatch.frames * config_.intermediateSize * microBatch.value;
    // WavLM keeps its bias and, unless a GPU fuses them, the weights of all pairs, with their dropout.
    const bool isBiased = config_.distanceBuckets > 0;
    const int64_t perPair =
        kFloat + (onGpu_ ? microBatch.value : kFloat * (config_.attentionDropout > 0 ? 3 : 1));
    const int64_t biased = isBiased ? microBatch.pairs * config_.heads * perPair + rows * kFloat : 0;
    const int64_t biasedClip =
        isBiased ? microBatch.longest * microBatch.longest * config_.heads * 3 * kFloat : 0;
    // Q, K, V and the output. Where clips are padded or taken one by one, the output is also kept joined.
    const bool isPadded = onGpu_ && config_.attentionDropout > 0 && !microBatch.impliesFlash;
    const double attentionValues = isBiased ? 5 : isPadded ? 4 * kAttentionPadding + 1 : 4;
    const int64_t attention = std::llround(attentionValues * static_cast<double>(rows * microBatch.value));
    const int64_t sums = (config_.normFirst ? 1 : 2) * rows * kFloat;
    const int64_t statistics = microBatch.frames * config_.heads * kFloat;
    const int64_t lowRank = microBatch.frames * 6 * config_.lowRank * microBatch.value;
    // A CPU's attention works on fp32 copies, and its weights' gradients are first made in half precision.
    const int64_t upcast = microBatch.isHalf() && !onGpu_ ? 4 * rows * kFloat : 0;
    const int64_t ends = rows * microBatch.value * (isTrained || config_.lowRank > 0 ? 2 : 1);
    return {rows * kFloat, attention + biased + sums + wide + statistics + lowRank,
            2 * rows * kFloat + std::max(wide + rows * microBatch.value, attention) + upcast + biasedClip,
            rows * kFloat + wide + ends + upcast + biasedClip};
}

Footprint::BlockBytes Footprint::ctcHead(const MicroBatchShape& microBatch) const {
    const int64_t rows = microBatch.frames * config_.hiddenSize;
    const int64_t logits = microBatch.frames * config_.classes * kFloat;
    // Our GPU kernel takes the clips packed. ATen's takes them padded, and fills its second table on the way
    // back.
    const int64_t padded = onGpu_ ? 0 : microBatch.clips * microBatch.longest;
    const int64_t sideBySide = padded * config_.classes * kFloat;
    const int64_t cells = onGpu_ ? 2 * microBatch.pairs : padded * microBatch.longest;
    const int64_t tables = std::llround(kCtcRowsPerFrame * static_cast<double>(cells)) * kFloat;
    const int64_t input = config_.normFirst || config_.finalDropout > 0 ? rows * kFloat : 0;
    const int64_t kept = input + logits + padded * kIndex + sideBySide + tables;
    return {logits, kept, logits + kept,
            std::max(onGpu_ ? 2 * logits : sideBySide + tables, 2 * rows * kFloat)};
}

}  // namespace wavtune
