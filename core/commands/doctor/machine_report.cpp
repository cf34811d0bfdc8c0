#include "core/commands/doctor/machine_report.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <sndfile.h>
#include <soxr.h>
#include <unicode/uvernum.h>

#include "core/base/format.h"

namespace wavtune::commands {
namespace {

/// "1.2.0" of "libsndfile-1.2.0"
std::string numberAfterName(const std::string& version) {
    return version.substr(version.find('-') + 1);
}

std::string describeGpuState(const platform::Gpu& gpu) {
    std::vector<std::string> facts = {
        fmt::format("{} free of {}", formatBytes(gpu.freeBytes), formatBytes(gpu.totalBytes))};
    if (gpu.loadPercent) {
        facts.push_back(fmt::format("load {} %", *gpu.loadPercent));
    }
    if (gpu.celsius) {
        facts.push_back(fmt::format("{} °C", *gpu.celsius));
    }
    if (gpu.watts) {
        facts.push_back(gpu.wattLimit ? fmt::format("{:.0f} of {:.0f} W", *gpu.watts, *gpu.wattLimit)
                                      : fmt::format("{:.0f} W", *gpu.watts));
    }
    if (gpu.pcieGeneration && gpu.pcieWidth) {
        facts.push_back(fmt::format("PCIe {} x{}", *gpu.pcieGeneration, *gpu.pcieWidth));
    }
    if (gpu.drivesDisplay) {
        facts.emplace_back("drives a display");
    }
    return fmt::format("{}", fmt::join(facts, ", "));
}

platform::PeerAccess peerAccessOf(const platform::Gpu& from, const platform::Gpu& to) {
    return from.peers.contains(to.uuid) ? from.peers.at(to.uuid) : platform::PeerAccess::None;
}

std::string describePeerAccess(const std::vector<platform::Gpu>& gpus) {
    constexpr std::array kAccessNames = {"none", "PCIe", "NVLink"};
    std::string text = fmt::format("{:<13}", "Peer access");
    for (const platform::Gpu& gpu : gpus) {
        text += fmt::format("{:>8}", fmt::format("GPU {}", gpu.index));
    }
    for (const platform::Gpu& from : gpus) {
        text += fmt::format("\n  GPU {:<7}", from.index);
        for (const platform::Gpu& to : gpus) {
            const auto access = static_cast<size_t>(peerAccessOf(from, to));
            text += fmt::format("{:>8}", &from == &to ? "-" : kAccessNames.at(access));
        }
    }
    return text + '\n';
}

}  // namespace

std::map<std::string, std::string> libraryVersions() {
    return {{"wavtune", WAVTUNE_VERSION},
            {"libsndfile", numberAfterName(sf_version_string())},
            {"soxr", numberAfterName(soxr_version())},
            {"ICU", U_ICU_VERSION},
            {"curl", curl_version_info(CURLVERSION_NOW)->version}};
}

std::string describeGpus(const platform::GpuSurvey& survey) {
    if (survey.gpus.empty()) {
        return fmt::format("No GPU: {}.\n", survey.whyNone);
    }
    std::string text =
        fmt::format("NVIDIA driver {}, for CUDA up to {}\n", survey.driverVersion, survey.cudaVersion);
    for (const platform::Gpu& gpu : survey.gpus) {
        if (gpu.index == platform::kNoGpuIndex) {
            text += printable(gpu.uuid) + (gpu.totalBytes > 0 ? "\n  " + describeGpuState(gpu) : "") + '\n';
            continue;
        }
        text += fmt::format("GPU {}: {}, compute capability {}.{}, {}\n  {}\n", gpu.index, gpu.name,
                            gpu.computeCapability / 10, gpu.computeCapability % 10, gpu.uuid,
                            describeGpuState(gpu));
        for (const platform::GpuProcess& process : gpu.processes) {
            text += fmt::format("  process {}{} computes here{}\n", process.pid,
                                process.name.empty() ? "" : fmt::format(" ({})", printable(process.name)),
                                process.bytes ? ", in " + formatBytes(*process.bytes) : "");
        }
    }
    return survey.gpus.size() > 1 ? text + describePeerAccess(survey.gpus) : text;
}

std::vector<std::string> concernsAbout(const platform::GpuSurvey& survey) {
    std::vector<std::string> concerns;
    bool allArePeers = true;
    for (const platform::Gpu& gpu : survey.gpus) {
        if (gpu.pcieWidth && gpu.pcieMaxWidth && *gpu.pcieWidth < *gpu.pcieMaxWidth) {
            concerns.push_back(
                fmt::format("GPU {} uses {} of its {} PCIe lanes, which slows offload, and any run that it "
                            "shares with other GPUs. Check its slot and riser.",
                            gpu.index, *gpu.pcieWidth, *gpu.pcieMaxWidth));
        }
        for (const platform::Gpu& other : survey.gpus) {
            allArePeers =
                allArePeers && (&other == &gpu || peerAccessOf(gpu, other) != platform::PeerAccess::None);
        }
    }
    if (!allArePeers) {
        concerns.emplace_back(
            "Some GPUs have no peer access, so their traffic passes through the host. More audio in each "
            "update makes that matter less.");
    }
    return concerns;
}

}  // namespace wavtune::commands
