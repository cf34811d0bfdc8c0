#include "core/train/memory/footprint.h"

#include <algorithm>
#include <cmath>

#include "core/speech/audio/audio.h"
#include "core/speech/network/heads.h"

namespace wavtune::train {
namespace {

/// Sharding and offload fill one buffer while they use the other.
constexpr int64_t kLanes = 2;

/// Adds one rank's slices of one kind of state, and returns what that takes on the device.
int64_t placeSlices(StateBytes& bytes, config::Offload offload, int64_t total, int64_t largest, bool onGpu) {
    if (offload == config::Offload::None) {
        return total;
    }
    (offload == config::Offload::Cpu ? bytes.inHostMemory : bytes.inFiles) += total;
    if (offload == config::Offload::Nvme && onGpu) {
        bytes.inHostMemory += largest;  // Between the file and the device.
    }
    return kLanes * largest;
}

}  // namespace

Footprint::Footprint(const speech::ModelConfig& config, const speech::Trained& trained, bool onGpu)
    : config_(config), blocks_(speech::layOutNetwork(config)), trained_(trained), onGpu_(onGpu) {}

StateBytes Footprint::state(const EngineSettings& settings, int64_t worldSize) const {
    const int64_t parts = settings.zeroStage > 0 ? worldSize : 1;
    // These are bytes of one rank's slices.
    int64_t all = 0;
    int64_t largest = 0;
    int64_t trained = 0;
    int64_t largestTrained = 0;
    int64_t halves = 0;  // Only the layers have half-precision copies.
    int64_t largestHalf = 0;
    for (const speech::BlockLayout& block : blocks_) {
        const int64_t slice = block.sliceSize(parts) * speech::kFloatBytes;
        all += slice;
        largest = std::max(largest, slice);
        if (block.kind == speech::BlockKind::Layer && settings.precision != config::Precision::Fp32) {
            halves += block.sliceSize(parts) * speech::kHalfBytes;
            largestHalf = std::max(largestHalf, block.sliceSize(parts) * speech::kHalfBytes);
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
        bytes.gradients += kLanes * largestTrained * parts * speech::kHalfBytes / speech::kFloatBytes;
    }
    bytes.optimizer = placeTrained();
    bytes.optimizer += placeTrained();
    return bytes;
}

int64_t Footprint::training(const EngineSettings& settings, std::span<const double> clips) const {
    const speech::MicroBatchShape microBatch = shapeOf(settings, clips);
    int64_t held = 0;
    int64_t peak = 0;
    int64_t walkedBack = 0;
    for (const speech::BlockLayout& block : blocks_) {
        const speech::BlockBytes bytes = bytesOf(block, microBatch);
        if (walkedBack == 0 && !block.isTrained(trained_)) {
            peak = std::max(peak, held + bytes.forward);
            held = bytes.output;
            continue;
        }
        // During a block's backward pass, all that the earlier blocks have kept is still held.
        peak = std::max(peak, held + std::max(bytes.forward, bytes.output + bytes.kept + bytes.backward));
        held += bytes.output + (walkedBack++ < settings.recomputedBlocks ? 0 : bytes.kept);
    }
    return fixedBytes(microBatch) + peak;
}

int64_t Footprint::evaluation(const EngineSettings& settings, std::span<const double> clips) const {
    const speech::MicroBatchShape microBatch = shapeOf(settings, clips);
    int64_t input = 0;
    int64_t peak = 0;
    for (const speech::BlockLayout& block : blocks_) {
        const speech::BlockBytes bytes = bytesOf(block, microBatch);
        peak = std::max(peak, input + bytes.forward);
        input = bytes.output;
    }
    return fixedBytes(microBatch) + peak;
}

int64_t Footprint::recomputableBlocks() const {
    const auto head = blocks_.end() - 1;
    return head - std::find_if(blocks_.begin(), head, [this](const speech::BlockLayout& block) {
               return block.isTrained(trained_);
           });
}

int64_t Footprint::weightCount() const {
    int64_t count = 0;
    for (const speech::BlockLayout& block : blocks_) {
        count += block.size;
    }
    return count;
}

int64_t Footprint::trainedWeightCount() const {
    int64_t count = 0;
    for (const speech::BlockLayout& block : blocks_) {
        count += block.isTrained(trained_) ? block.size : 0;
    }
    return count;
}

int64_t Footprint::largestBlockBytes() const {
    return std::ranges::max(blocks_, {}, &speech::BlockLayout::size).size * speech::kFloatBytes;
}

speech::MicroBatchShape Footprint::shapeOf(const EngineSettings& settings,
                                           std::span<const double> clips) const {
    speech::MicroBatchShape microBatch{.clips = std::ssize(clips),
                                       .valueBytes = settings.precision == config::Precision::Fp32
                                                         ? speech::kFloatBytes
                                                         : speech::kHalfBytes,
                                       .onGpu = onGpu_,
                                       .impliesFlash = settings.precision == config::Precision::Bf16};
    for (const double seconds : clips) {
        const int64_t samples = std::llround(seconds * speech::kSampleRate);
        const int64_t frames = config_.architecture->encoderFramesOf(samples);
        microBatch.frames += frames;
        microBatch.outputFrames += config_.framesOf(samples);
        microBatch.longest = std::max(microBatch.longest, frames);
        microBatch.pairs += frames * frames;
        microBatch.inputBytes +=
            (config_.takesSamples() ? samples : frames * config_.featureSize) * speech::kFloatBytes;
    }
    microBatch.inputBytes += config_.featureMask.probability > 0 ? microBatch.frames * config_.hiddenSize : 0;
    microBatch.inputBytes +=
        config_.task->poolsFrames ? microBatch.clips * microBatch.frames * speech::kFloatBytes : 0;
    return microBatch;
}

speech::BlockBytes Footprint::bytesOf(const speech::BlockLayout& block,
                                      const speech::MicroBatchShape& microBatch) const {
    return block.kind == speech::BlockKind::Head
               ? speech::headBytes(config_, microBatch)
               : config_.architecture->activationBytes(config_, block, block.isTrained(trained_), microBatch);
}

int64_t Footprint::fixedBytes(const speech::MicroBatchShape& microBatch) const {
    return microBatch.inputBytes + config_.architecture->derivedWeightCount(config_) * microBatch.valueBytes;
}

}  // namespace wavtune::train
