#include "core/train/memory/cost_model.h"

#include <algorithm>

namespace wavtune::train {
namespace {

// Compute and traffic both grow with the number of weights, so that number cancels out.
constexpr double kFlopsPerWeightAndFrame = 6.8;
/// Converts seconds to frames, for a model of XLSR-53's size.
constexpr double kFlopsPerFrame = kFlopsPerWeightAndFrame * 315e6;
/// The host's time for a micro-batch's 850 or so launches.
constexpr double kLaunchSecondsPerMicroBatch = 0.005;
/// In a micro-batch this long, that time is a small part, and so is the communication that only the last
/// micro-batch overlaps.
constexpr double kFullMicroBatchComputeSeconds = 1;
/// At this many, the first convolution's output is still well under 2^31 values.
constexpr double kMaxGpuMicroBatchFrames = 48'000;
/// Matmuls are at full speed by this size.
constexpr double kFullCpuMicroBatchFrames = 1200;
constexpr double kFramesPerCopyOnCpus = 40;

double flopsOf(const EngineSettings& settings, const GpuKind& gpu) {
    return settings.precision == config::Precision::Fp32 ? gpu.fp32Flops : gpu.halfFlops;
}

/// The cost of starting a micro-batch.
double microBatchOverhead(const EngineSettings& settings, const Hardware& hardware) {
    return hardware.areGpus ? std::max(150.0, kLaunchSecondsPerMicroBatch * flopsOf(settings, hardware.gpu) /
                                                  kFlopsPerFrame)
                            : 50;
}

/// The cost of moving all weights once, in fp32, at a GPU's rate.
double copyCost(const EngineSettings& settings, const Hardware& hardware, double bytesPerSecond) {
    return hardware.areGpus ? 4 / bytesPerSecond * flopsOf(settings, hardware.gpu) / kFlopsPerWeightAndFrame
                            : kFramesPerCopyOnCpus;
}

/// The time of an offloaded copy, relative to one from host memory.
double slownessOf(config::Offload offload) {
    return offload == config::Offload::None ? 0 : offload == config::Offload::Cpu ? 1 : 4;
}

double offloadCost(const EngineSettings& settings, const UpdateShape& update, const Hardware& hardware) {
    const double ownShare = settings.zeroStage > 0 ? 1 / static_cast<double>(hardware.devices.size()) : 1;
    const double optimizerCopies = 4 + (settings.zeroStage < 2 ? 0 : 2 * update.microBatches);
    const double weightCopies = 2 + 2 * update.microBatches;
    return ownShare * copyCost(settings, hardware, hardware.gpu.hostBytesPerSecond) *
           (optimizerCopies * slownessOf(settings.optimizerOffload) +
            weightCopies * slownessOf(settings.paramOffload));
}

double trafficCost(const EngineSettings& settings, const UpdateShape& update, const Hardware& hardware) {
    const auto worldSize = static_cast<double>(hardware.devices.size());
    if (worldSize == 1) {
        return 0;
    }
    // On GPUs, traffic hides behind most of the compute beside it, but the first and last block's never does.
    // Between CPU ranks it takes the same cores.
    const auto exposed = [&](double traffic, double compute) {
        return hardware.areGpus ? std::max(0.15 * traffic, traffic - 0.8 * compute) : traffic;
    };
    const double forward = update.frames / update.microBatches / 3;
    const double backward = forward * (2 + update.recomputedShare);
    const double copy =
        copyCost(settings, hardware, hardware.link.bytesPerSecond) * (worldSize - 1) / worldSize;
    const double scatter = copy * update.trainedShare * (settings.reducesInHalf ? 0.5 : 1);
    const double gather =
        copy * (hardware.areGpus && settings.precision != config::Precision::Fp32 ? 0.5 : 1);
    if (settings.zeroStage == 0) {
        return exposed(2 * scatter, backward);
    }
    if (settings.zeroStage == 3) {
        return update.microBatches * (exposed(gather, forward) + exposed(gather + scatter, backward));
    }
    return (settings.zeroStage == 1 ? 1 : update.microBatches) * exposed(scatter, backward) +
           exposed(gather * update.trainedShare, forward);
}

}  // namespace

UpdateCost costOfUpdate(const EngineSettings& settings, const UpdateShape& update, const Hardware& hardware) {
    // A forward pass is a third of the work.
    return {update.frames * (1 + update.recomputedShare / 3) +
                update.microBatches * microBatchOverhead(settings, hardware) +
                offloadCost(settings, update, hardware),
            trafficCost(settings, update, hardware)};
}

double fullMicroBatchFrames(const EngineSettings& settings, const Hardware& hardware) {
    if (!hardware.areGpus) {
        return kFullCpuMicroBatchFrames;
    }
    // From stage 2 each micro-batch moves state, so a longer one always gains.
    return settings.zeroStage >= 2
               ? kMaxGpuMicroBatchFrames
               : std::min(kMaxGpuMicroBatchFrames,
                          kFullMicroBatchComputeSeconds * hardware.gpu.halfFlops / kFlopsPerFrame);
}

}  // namespace wavtune::train
