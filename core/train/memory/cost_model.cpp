#include "core/train/memory/cost_model.h"

#include <algorithm>

#include "core/base/error.h"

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

/// A link is fast from this many bytes a second. A data centre's NVLink reaches it, and PCIe 5 does not.
constexpr double kFastLinkRate = 64e9;

config::Precision precisionFor(std::optional<config::Precision> asked, const Hardware& hardware,
                               bool trains) {
    const auto withoutBf16 = std::ranges::find(hardware.devices, false, &DeviceBudget::hasBf16);
    if (asked == config::Precision::Bf16 && withoutBf16 != hardware.devices.end()) {
        throw InputError("{} has no bf16; use --precision fp16 or auto", withoutBf16->label);
    }
    const config::Precision half =
        withoutBf16 == hardware.devices.end() ? config::Precision::Bf16 : config::Precision::Fp16;
    return asked.value_or(hardware.areGpus || (trains && hardware.cpuHasBf16) ? half
                                                                              : config::Precision::Fp32);
}

/// `option` is for the message.
std::vector<config::Offload> offloadsFor(std::optional<config::Offload> asked, std::string_view option,
                                         bool hasDisk, bool areGpus) {
    if (asked == config::Offload::Nvme && !hasDisk) {
        throw InputError("--{} nvme needs --nvme_path, a folder on a fast disk", option);
    }
    std::vector<config::Offload> offloads = {asked.value_or(config::Offload::None)};
    if (!asked && areGpus) {
        offloads.push_back(config::Offload::Cpu);
    }
    if (!asked && hasDisk) {
        offloads.push_back(config::Offload::Nvme);
    }
    return offloads;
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

void refuseInt8(const config::MemorySettings& asked) {
    if (asked.precision == config::Precision::Int8) {
        throw InputError(
            "--precision int8 is only for transcribing and scoring with --devices cpu; otherwise use auto");
    }
}

std::vector<EngineSettings> candidateSettings(const config::MemorySettings& asked, const Hardware& hardware,
                                              bool trains) {
    refuseInt8(asked);
    const config::Precision precision = precisionFor(asked.precision, hardware, trains);
    const bool isLinkSlow = hardware.areGpus && hardware.link.bytesPerSecond < kFastLinkRate;
    EngineSettings settings{
        .precision = precision,
        .reducesInHalf = trains && hardware.devices.size() > 1 &&
                         asked.reducesInHalf.value_or(isLinkSlow && precision != config::Precision::Fp32)};
    const bool hasDisk = !asked.nvmePath.empty();
    std::vector<EngineSettings> candidates;
    for (const config::Offload params :
         offloadsFor(asked.paramOffload, "offload_param", hasDisk, hardware.areGpus)) {
        for (const config::Offload optimizer :
             offloadsFor(asked.optimizerOffload, "offload_optimizer", hasDisk, hardware.areGpus)) {
            for (int64_t stage = params == config::Offload::None ? 0 : 3; stage <= 3; ++stage) {
                if (asked.zeroStage.value_or(stage) == stage) {
                    settings.paramOffload = params;
                    settings.optimizerOffload = optimizer;
                    settings.zeroStage = stage;
                    candidates.push_back(settings);
                }
            }
        }
    }
    if (candidates.empty()) {
        throw InputError("--offload_param needs --zero_stage 3 or auto, not {}", asked.zeroStage.value_or(0));
    }
    return candidates;
}

}  // namespace wavtune::train
