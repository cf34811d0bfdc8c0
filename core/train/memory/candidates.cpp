#include "core/train/memory/candidates.h"

#include <algorithm>

#include "core/base/error.h"

namespace wavtune {
namespace {

/// In bytes a second. No PCIe 5 slot reaches it, and a data centre's NVLink does.
constexpr double kFastLinkRate = 64e9;

Precision precisionFor(const Options& options, const Hardware& hardware) {
    const auto withoutBf16 = std::ranges::find(hardware.devices, false, &DeviceBudget::hasBf16);
    if (options.text("precision") != "auto") {
        const Precision asked = options.value("precision");
        if (asked == Precision::Bf16 && withoutBf16 != hardware.devices.end()) {
            throw InputError("{} has no bf16; use --precision fp16 or auto", withoutBf16->label);
        }
        return asked;
    }
    if (!hardware.areGpus) {
        return Precision::Fp32;
    }
    return withoutBf16 == hardware.devices.end() ? Precision::Bf16 : Precision::Fp16;
}

std::vector<Offload> offloadsFor(const Options& options, std::string_view name, bool areGpus) {
    if (options.text(name) != "auto") {
        if (options.text(name) == "nvme" && !options.has("nvme_path")) {
            throw InputError("--{} nvme needs --nvme_path, a folder on a fast disk", name);
        }
        return {options.value(name).get<Offload>()};
    }
    std::vector<Offload> offloads = {Offload::None};
    if (areGpus) {
        offloads.push_back(Offload::Cpu);
    }
    if (options.has("nvme_path")) {
        offloads.push_back(Offload::Nvme);
    }
    return offloads;
}

bool reducesInHalf(const Options& options, const Hardware& hardware, Precision precision) {
    if (options.text("reduce_precision") != "auto") {
        return options.text("reduce_precision") == "half";
    }
    return hardware.areGpus && precision != Precision::Fp32 && hardware.link.bytesPerSecond < kFastLinkRate;
}

}  // namespace

std::vector<EngineSettings> candidateSettings(const Options& options, const Hardware& hardware, bool trains) {
    const std::string askedStage = options.text("zero_stage");
    const Precision precision = precisionFor(options, hardware);
    EngineSettings settings{.precision = precision,
                            .reducesInHalf = trains && hardware.devices.size() > 1 &&
                                             reducesInHalf(options, hardware, precision)};
    std::vector<EngineSettings> candidates;
    for (const Offload params : offloadsFor(options, "offload_param", hardware.areGpus)) {
        for (const Offload optimizer : offloadsFor(options, "offload_optimizer", hardware.areGpus)) {
            for (int64_t stage = params == Offload::None ? 0 : 3; stage <= 3; ++stage) {
                if (askedStage == "auto" || askedStage == std::to_string(stage)) {
                    settings.paramOffload = params;
                    settings.optimizerOffload = optimizer;
                    settings.zeroStage = stage;
                    candidates.push_back(settings);
                }
            }
        }
    }
    if (candidates.empty()) {
        throw InputError("--offload_param needs --zero_stage 3 or auto, not {}", askedStage);
    }
    return candidates;
}

}  // namespace wavtune
