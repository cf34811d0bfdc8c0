#include "core/devices/device_choice.h"

#include <algorithm>
#include <charconv>
#include <sstream>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/wording.h"

namespace wavtune {
namespace {

std::vector<std::string> splitDeviceList(std::string list) {
    std::ranges::replace(list, ',', ' ');
    std::istringstream stream(list);
    std::vector<std::string> entries;
    for (std::string entry; stream >> entry;) {
        entries.push_back(entry);
    }
    return entries;
}

std::optional<int> parseDeviceNumber(std::string_view text) {
    int number = 0;
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, number);
    return parsed.ec == std::errc() && parsed.ptr == end && number >= 0 ? std::optional(number)
                                                                        : std::nullopt;
}

bool looksLikeGpuUuid(const std::string& entry) {
    return entry.starts_with("GPU-") || entry.starts_with("MIG-");
}

/// Null unless exactly one GPU matches.
const Gpu* findOnlyGpu(const std::vector<Gpu>& gpus, const auto& matches) {
    return std::ranges::count_if(gpus, matches) == 1 ? &*std::ranges::find_if(gpus, matches) : nullptr;
}

const Gpu* findGpuByUuid(const std::vector<Gpu>& gpus, const std::string& prefix) {
    return findOnlyGpu(gpus, [&](const Gpu& gpu) { return gpu.uuid.starts_with(prefix); });
}

std::string gpuLabel(const Gpu& gpu) {
    return gpu.index == kNoGpuIndex ? printable(gpu.uuid) : fmt::format("GPU {} ({})", gpu.index, gpu.name);
}

std::string describeBusyGpu(const Gpu& gpu) {
    return fmt::format("process {} is computing on {}", gpu.processes.front().pid, gpuLabel(gpu));
}

std::vector<Device> chooseCpuRanks(const std::string& request) {
    const int count = request == "cpu" ? 1 : parseDeviceNumber(request.substr(4)).value_or(0);
    if (count < 1 || count > kMaxCpuRanks) {
        throw InputError("--devices {}: the N of cpu:N must be a number from 1 to {}", printable(request),
                         kMaxCpuRanks);
    }
    std::vector<Device> devices(count);
    for (int rank = 0; rank < count; ++rank) {
        devices[rank].label = count == 1 ? "CPU" : fmt::format("CPU {}", rank);
    }
    return devices;
}

std::vector<Device> chooseIdleGpus(const GpuSurvey& visible, Reporter& reporter) {
    std::vector<Device> devices;
    std::vector<std::string> busy;
    for (const Gpu& gpu : visible.gpus) {
        if (gpu.processes.empty()) {
            devices.push_back({gpuLabel(gpu), gpu.uuid});
        } else {
            busy.push_back(describeBusyGpu(gpu));
        }
    }
    if (visible.gpus.empty()) {
        reporter.info("Using the CPU: " + visible.whyNone);
    } else if (!busy.empty()) {
        reporter.info(fmt::format("Using {}: {}; --devices all uses busy GPUs too",
                                  devices.empty() ? "the CPU" : countOf(std::ssize(devices), "idle GPU"),
                                  fmt::join(busy, ", ")));
    }
    return devices.empty() ? chooseCpuRanks("cpu") : devices;
}

const Gpu& findRequestedGpu(const std::string& entry, const std::vector<Gpu>& gpus) {
    const std::optional<int> number = parseDeviceNumber(entry);
    if (number && *number < std::ssize(gpus)) {
        return gpus[*number];
    }
    if (const Gpu* gpu = findGpuByUuid(gpus, entry)) {
        return *gpu;
    }
    std::vector<std::string> choices;
    choices.reserve(gpus.size());
    for (const Gpu& gpu : gpus) {
        choices.push_back(fmt::format("{} for {}", choices.size(), gpuLabel(gpu)));
    }
    throw InputError("--devices: {} does not name one visible GPU; the choices are {}", printable(entry),
                     fmt::join(choices, ", "));
}

std::vector<Device> chooseNamedGpus(const std::string& request, const GpuSurvey& visible,
                                    Reporter& reporter) {
    const std::vector<std::string> entries = splitDeviceList(request);
    const auto namesGpu = [](const std::string& entry) {
        return parseDeviceNumber(entry) || looksLikeGpuUuid(entry);
    };
    if (request != "all" && (entries.empty() || !std::ranges::all_of(entries, namesGpu))) {
        throw InputError(
            "--devices takes auto, all, cpu, cpu:N, or GPU numbers or UUIDs such as 0,2, not '{}'",
            printable(request));
    }
    if (visible.gpus.empty()) {
        throw InputError("--devices {} needs a GPU, but {}; use --devices cpu", printable(request),
                         visible.whyNone);
    }
    std::vector<Device> devices;
    const size_t count = request == "all" ? visible.gpus.size() : entries.size();
    for (size_t rank = 0; rank < count; ++rank) {
        const Gpu& gpu =
            request == "all" ? visible.gpus[rank] : findRequestedGpu(entries[rank], visible.gpus);
        if (std::ranges::count(devices, gpu.uuid, &Device::uuid) > 0) {
            throw InputError("--devices names {} twice; each rank needs its own GPU", gpuLabel(gpu));
        }
        if (!gpu.processes.empty()) {
            reporter.warning(fmt::format("Sharing a GPU: {}, which has {} free", describeBusyGpu(gpu),
                                         formatBytes(gpu.freeBytes)));
        }
        devices.push_back({gpuLabel(gpu), gpu.uuid});
    }
    return devices;
}

bool requestsCpu(const std::string& request) {
    return request == "cpu" || request.starts_with("cpu:");
}

}  // namespace

GpuSurvey keepVisibleGpus(const GpuSurvey& survey, const std::string& cudaVisibleDevices) {
    if (survey.gpus.empty()) {
        return survey;
    }
    GpuSurvey visible = survey;
    visible.gpus.clear();
    for (const std::string& entry : splitDeviceList(cudaVisibleDevices)) {
        const Gpu instance{.index = kNoGpuIndex, .uuid = entry};
        const Gpu* gpu = nullptr;
        if (const std::optional<int> number = parseDeviceNumber(entry)) {
            gpu = findOnlyGpu(survey.gpus, [&](const Gpu& each) { return each.index == *number; });
        } else if (looksLikeGpuUuid(entry)) {
            gpu = entry.starts_with("MIG-") ? &instance : findGpuByUuid(survey.gpus, entry);
        }
        if (gpu == nullptr || std::ranges::count(visible.gpus, gpu->uuid, &Gpu::uuid) > 0) {
            break;
        }
        visible.gpus.push_back(*gpu);
    }
    if (visible.gpus.empty()) {
        visible.whyNone =
            fmt::format("CUDA_VISIBLE_DEVICES='{}' hides every GPU", printable(cudaVisibleDevices));
    }
    return visible;
}

std::vector<Device> chooseDevices(const std::string& request, const GpuSurvey& visible, Reporter& reporter) {
    if (requestsCpu(request)) {
        return chooseCpuRanks(request);
    }
    return request == "auto" ? chooseIdleGpus(visible, reporter)
                             : chooseNamedGpus(request, visible, reporter);
}

std::vector<Device> resolveDevices(const std::string& request, Reporter& reporter) {
    // Waking the driver can take seconds, which a run on the CPU need not wait for.
    const GpuSurvey survey = requestsCpu(request) ? GpuSurvey() : surveyGpus();
    const char* restriction =
        std::getenv("CUDA_VISIBLE_DEVICES");  // unlike an unset one, an empty one hides all
    return chooseDevices(request, restriction != nullptr ? keepVisibleGpus(survey, restriction) : survey,
                         reporter);
}

}  // namespace wavtune
