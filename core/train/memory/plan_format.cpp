#include "core/train/memory/plan_format.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/base/format.h"
#include "core/train/memory/run_time.h"

namespace wavtune::train {
namespace {

std::string placeOf(config::Offload offload) {
    return offload == config::Offload::Cpu ? "in host memory" : "in files";
}

std::string describeMicroBatches(const EngineSettings& settings) {
    const auto [shortest, longest] = std::ranges::minmax(settings.microBatchSeconds);
    return shortest == longest
               ? fmt::format("micro-batches of up to {:.3g} s", longest)
               : fmt::format("micro-batches of up to {:.3g} to {:.3g} s, by device", shortest, longest);
}

std::string whyThisPrecision(config::Precision precision, const PlanGrounds& grounds) {
    const std::string name = Json(precision);
    if (grounds.asked.precision) {
        return name + ", as asked.";
    }
    const bool isBf16 = precision == config::Precision::Bf16;
    if (grounds.hardware.areGpus) {
        return name + (isBf16 ? ", as every GPU has it." : ", as a GPU lacks bf16.");
    }
    return name + (isBf16 ? ", as this CPU has it." : ", as this is a CPU.");
}

std::vector<std::string> reasonsFor(const EngineSettings& settings, const PlanGrounds& grounds) {
    const DevicePlan& plainest = grounds.plainest;
    std::vector<std::string> reasons = {
        whyThisPrecision(settings.precision, grounds),
        fmt::format("With nothing sharded, offloaded or recomputed, a full micro-batch takes {} of {}'s {}.",
                    formatBytes(plainest.peak + plainest.reserve), plainest.label,
                    formatBytes(plainest.limit))};
    const config::MemorySettings& asked = grounds.asked;
    const auto add = [&](const auto& setting, const std::string& choice) {
        reasons.push_back(choice + (setting.has_value() ? ", as asked." : ": the fastest that fits."));
    };
    static constexpr std::array kSharded = {"nothing", "the optimizer", "the optimizer and the gradients",
                                            "the optimizer, the gradients and the weights"};
    add(asked.zeroStage,
        fmt::format("ZeRO stage {}, which shards {}", settings.zeroStage, kSharded.at(settings.zeroStage)));
    if (settings.optimizerOffload != config::Offload::None) {
        add(asked.optimizerOffload, "The optimizer is kept " + placeOf(settings.optimizerOffload));
    }
    if (settings.paramOffload != config::Offload::None) {
        add(asked.paramOffload, "The weights are kept " + placeOf(settings.paramOffload));
    }
    if (settings.recomputedBlocks > 0) {
        add(asked.gradientCheckpointing, fmt::format("{} of {} computed twice", settings.recomputedBlocks,
                                                     countOf(grounds.recomputableBlocks, "block")));
    }
    if (settings.reducesInHalf) {
        reasons.push_back(fmt::format("Gradients travel in half precision, {}.",
                                      !asked.reducesInHalf.has_value() ? "as the link is slow" : "as asked"));
    }
    add(asked.microBatchSeconds, "Audio goes through in " + describeMicroBatches(settings));
    return reasons;
}

std::vector<std::string> describeScaling(const Scaling& scaling, const Hardware& hardware) {
    const platform::Link& link = hardware.link;
    return {
        fmt::format(
            "Predicted, not measured: {} GPUs train {:.1f} times as fast as one, if each is as fast as {}.",
            hardware.devices.size(), scaling.speedup, hardware.gpu.example),
        fmt::format("Their link's {:.3g} GB/s {}.", link.bytesPerSecond / 1e9,
                    link.isMeasured ? "was measured by `wavtune doctor`"
                                    : "is assumed, for " + link.name + "; `wavtune doctor` measures it")};
}

std::vector<std::string> remediesFor(const MemoryPlan& plan, const DevicePlan& worst,
                                     const PlanGrounds& grounds) {
    const config::MemorySettings& asked = grounds.asked;
    std::vector<std::string> remedies;
    if (asked.zeroStage.value_or(3) != 3) {
        remedies.emplace_back("--zero_stage auto");
    }
    if (asked.optimizerOffload.value_or(config::Offload::Nvme) != config::Offload::Nvme) {
        remedies.emplace_back("--offload_optimizer auto");
    }
    if (asked.paramOffload.value_or(config::Offload::Nvme) != config::Offload::Nvme) {
        remedies.emplace_back("--offload_param auto");
    }
    if (!asked.gradientCheckpointing.value_or(true)) {
        remedies.emplace_back("--gradient_checkpointing");
    }
    if (asked.microBatchSeconds) {
        remedies.emplace_back("a lower --pass_seconds");
    }
    if (asked.nvmePath.empty()) {
        remedies.emplace_back("--nvme_path, to offload to a disk");
    }
    if (grounds.hardware.areGpus && plan.settings.precision == config::Precision::Fp32) {
        remedies.emplace_back("--fp16");
    }
    if (worst.activations > worst.excess() && worst.excess() > 0) {
        remedies.push_back(grounds.longestClip > 0
                               ? fmt::format("shorter clips (the longest in training has {}; see "
                                             "--max_duration_in_seconds)",
                                             formatDuration(grounds.longestClip))
                               : "shorter clips");
    }
    remedies.emplace_back(asked.limitBytes ? "a higher --memory_limit" : "freeing memory");
    remedies.emplace_back(grounds.hardware.areGpus ? "more GPUs" : "fewer ranks");
    return remedies;
}

}  // namespace

void explain(MemoryPlan& plan, const PlanGrounds& grounds) {
    plan.reasons = reasonsFor(plan.settings, grounds);
    if (plan.scaling) {
        std::ranges::move(describeScaling(*plan.scaling, grounds.hardware), std::back_inserter(plan.reasons));
    }
    if (plan.fits) {
        return;
    }
    const DevicePlan worst = std::ranges::max(plan.devices, {}, &DevicePlan::excess);
    const bool onDevice = worst.excess() > 0;
    const int64_t needed = onDevice ? worst.peak + worst.reserve : plan.hostBytes;
    const int64_t limit = onDevice ? worst.limit : grounds.hardware.hostBytes;
    plan.shortfall = fmt::format(
        "{} is short of {}: the leanest settings allowed need {}, and it has {}. Try {}.",
        onDevice ? worst.label : "Host memory", formatBytes(needed - limit), formatBytes(needed),
        formatBytes(std::max<int64_t>(limit, 0)), fmt::join(remediesFor(plan, worst, grounds), "; or "));
}

std::string summarise(const EngineSettings& settings) {
    std::vector<std::string> parts = {Json(settings.precision)};
    if (settings.zeroStage > 0) {
        parts.push_back(fmt::format("ZeRO stage {}", settings.zeroStage));
    }
    if (settings.optimizerOffload != config::Offload::None) {
        parts.push_back("optimizer " + placeOf(settings.optimizerOffload));
    }
    if (settings.paramOffload != config::Offload::None) {
        parts.push_back("weights " + placeOf(settings.paramOffload));
    }
    if (settings.reducesInHalf) {
        parts.emplace_back("gradients sent in half precision");
    }
    if (settings.recomputedBlocks > 0) {
        parts.push_back(countOf(settings.recomputedBlocks, "block") + " recomputed");
    }
    parts.push_back(describeMicroBatches(settings));
    return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe(const MemoryPlan& plan) {
    size_t labelWidth = 0;
    for (const DevicePlan& device : plan.devices) {
        labelWidth = std::max(labelWidth, device.label.size());
    }
    static constexpr std::array kTitles = {"weights", "gradients", "optimizer", "activations",
                                           "reserve", "total",     "limit"};
    std::string text = fmt::format("{:{}}{:>13}\n", "", labelWidth, fmt::join(kTitles, ""));
    for (const DevicePlan& device : plan.devices) {
        text += fmt::format("{:{}}", device.label, labelWidth);
        for (const int64_t bytes : {device.weights, device.gradients, device.optimizer, device.activations,
                                    device.reserve, device.peak + device.reserve, device.limit}) {
            text += fmt::format("{:>13}", formatBytes(bytes));
        }
        text += '\n';
    }
    text += fmt::format("\nHost memory: {}. Disk: {} in the run folder{}.\n\n", formatBytes(plan.hostBytes),
                        formatBytes(plan.outputBytes),
                        plan.offloadFileBytes > 0
                            ? fmt::format(", and {} under --nvme_path", formatBytes(plan.offloadFileBytes))
                            : "");
    const std::string time = plan.time ? fmt::format("{}\n\n", fmt::join(describe(*plan.time), "\n")) : "";
    return text + fmt::format("{}\n\n{}{}\n", fmt::join(plan.reasons, "\n"), time,
                              plan.fits ? "It fits." : "It does not fit.");
}

}  // namespace wavtune::train
