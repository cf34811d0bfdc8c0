#include "core/train/memory/candidates.h"

#include <algorithm>

#include "core/base/error.h"

namespace wavtune::train {
namespace {

/// A link is fast from this many bytes a second. A data centre's NVLink reaches it, and PCIe 5 does not.
constexpr double kFastLinkRate = 64e9;

config::Precision precisionFor(std::optional<config::Precision> asked, const Hardware& hardware) {
    const auto withoutBf16 = std::ranges::find(hardware.devices, false, &DeviceBudget::hasBf16);
    if (asked == config::Precision::Bf16 && withoutBf16 != hardware.devices.end()) {
        throw InputError("{} has no bf16; use --precision fp16 or auto", withoutBf16->label);
    }
    const config::Precision half =
        withoutBf16 == hardware.devices.end() ? config::Precision::Bf16 : config::Precision::Fp16;
    return asked.value_or(hardware.areGpus ? half : config::Precision::Fp32);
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

std::vector<EngineSettings> candidateSettings(const config::MemorySettings& asked, const Hardware& hardware,
                                              bool trains) {
    const config::Precision precision = precisionFor(asked.precision, hardware);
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
