#include "core/train/memory/candidates.h"

#include <algorithm>

#include "core/base/error.h"

namespace wavtune {
namespace {

/// A link is fast from this many bytes a second. A data centre's NVLink reaches it, and PCIe 5 does not.
constexpr double kFastLinkRate = 64e9;

Precision precisionFor(std::optional<Precision> asked, const Hardware& hardware) {
    const auto withoutBf16 = std::ranges::find(hardware.devices, false, &DeviceBudget::hasBf16);
    if (asked == Precision::Bf16 && withoutBf16 != hardware.devices.end()) {
        throw InputError("{} has no bf16; use --precision fp16 or auto", withoutBf16->label);
    }
    const Precision half = withoutBf16 == hardware.devices.end() ? Precision::Bf16 : Precision::Fp16;
    return asked.value_or(hardware.areGpus ? half : Precision::Fp32);
}

/// `option` is for the message.
std::vector<Offload> offloadsFor(std::optional<Offload> asked, std::string_view option, bool hasDisk,
                                 bool areGpus) {
    if (asked == Offload::Nvme && !hasDisk) {
        throw InputError("--{} nvme needs --nvme_path, a folder on a fast disk", option);
    }
    std::vector<Offload> offloads = {asked.value_or(Offload::None)};
    if (!asked && areGpus) {
        offloads.push_back(Offload::Cpu);
    }
    if (!asked && hasDisk) {
        offloads.push_back(Offload::Nvme);
    }
    return offloads;
}

}  // namespace

std::vector<EngineSettings> candidateSettings(const MemorySettings& asked, const Hardware& hardware,
                                              bool trains) {
    const Precision precision = precisionFor(asked.precision, hardware);
    const bool isLinkSlow = hardware.areGpus && hardware.link.bytesPerSecond < kFastLinkRate;
    EngineSettings settings{
        .precision = precision,
        .reducesInHalf = trains && hardware.devices.size() > 1 &&
                         asked.reducesInHalf.value_or(isLinkSlow && precision != Precision::Fp32)};
    const bool hasDisk = !asked.nvmePath.empty();
    std::vector<EngineSettings> candidates;
    for (const Offload params : offloadsFor(asked.paramOffload, "offload_param", hasDisk, hardware.areGpus)) {
        for (const Offload optimizer :
             offloadsFor(asked.optimizerOffload, "offload_optimizer", hasDisk, hardware.areGpus)) {
            for (int64_t stage = params == Offload::None ? 0 : 3; stage <= 3; ++stage) {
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

}  // namespace wavtune
