#include "core/platform/devices/device_choice.h"

#include <algorithm>
#include <set>
#include <sstream>

#include <fmt/core.h>
#include <fmt/format.h>

#include "built_with.h"
#include "core/base/error.h"
#include "core/base/format.h"

namespace wavtune::platform {
namespace {

constexpr int kOldestCapabilityOfCuda13 = 75;

/// 0 if it is unknown.
int cudaMajorOf(std::string_view version) {
    return parseNumber<int>(version.substr(0, version.find('.'))).value_or(0);
}

/// A remote desktop's or a browser's compute context takes a few hundred MiB. A model's takes more.
constexpr int64_t kSmallContextBytes = 1024 * kMiB;
/// A worker's context and workspaces, a display's headroom, and 1 GiB of tensors.
constexpr int64_t kLeastRoomBytes = 3072 * kMiB;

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
    const std::optional<int> number = parseNumber<int>(text);
    return number >= 0 ? number : std::nullopt;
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

Device deviceOf(const Gpu& gpu) {
    return {.label = gpuLabel(gpu),
            .uuid = gpu.uuid,
            .totalBytes = gpu.totalBytes,
            .freeBytes = gpu.freeBytes,
            .computeCapability = gpu.computeCapability,
            .drivesDisplay = gpu.drivesDisplay};
}

std::string describeBusyGpu(const Gpu& gpu) {
    return fmt::format("process {} is computing on {}", gpu.occupant()->pid, gpuLabel(gpu));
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

Device takeGpu(const Gpu& gpu, const GpuSurvey& visible, Reporter& reporter) {
    if (const std::string reason = whyUnsupported(gpu, visible); !reason.empty()) {
        throw InputError("cannot use {}: {}; or use --devices cpu", gpuLabel(gpu), reason);
    }
    if (gpu.occupant() != nullptr) {
        reporter.warning(fmt::format("Sharing a GPU: {}, which has {} free", describeBusyGpu(gpu),
                                     formatBytes(gpu.freeBytes)));
    }
    return deviceOf(gpu);
}

std::vector<Device> chooseAutomatically(const GpuSurvey& visible, Reporter& reporter) {
    std::vector<Device> idle;
    std::vector<std::string> busy;
    const Gpu* roomiest = nullptr;  // of the busy ones that have room
    std::set<std::string> unsupported;
    for (const Gpu& gpu : visible.gpus) {
        if (const std::string reason = whyUnsupported(gpu, visible); !reason.empty()) {
            unsupported.insert(reason);
        } else if (gpu.occupant() == nullptr) {
            idle.push_back(deviceOf(gpu));
        } else {
            busy.push_back(describeBusyGpu(gpu));
            if (gpu.freeBytes > (roomiest != nullptr ? roomiest->freeBytes : kLeastRoomBytes)) {
                roomiest = &gpu;
            }
        }
    }
    const bool usesCpu = idle.empty() && roomiest == nullptr;
    for (const std::string& reason : unsupported) {
        reporter.warning(fmt::format("{}: {}.", usesCpu ? "Using the CPU" : "Leaving a GPU out", reason));
    }
    if (idle.empty() && roomiest != nullptr) {
        return {takeGpu(*roomiest, visible, reporter)};
    }
    if (visible.gpus.empty()) {
        reporter.info("Using the CPU: " + visible.whyNone);
    } else if (!busy.empty()) {
        reporter.info(
            fmt::format("Using {}: {}{}; --devices all uses busy GPUs too",
                        usesCpu ? "the CPU" : countOf(std::ssize(idle), "idle GPU"), fmt::join(busy, ", "),
                        usesCpu ? ", and no GPU has " + formatBytes(kLeastRoomBytes) + " free" : ""));
    }
    return usesCpu ? chooseCpuRanks("cpu") : idle;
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

std::vector<Gpu> namedGpus(const std::string& request, const GpuSurvey& visible) {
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
    if (request == "all") {
        return visible.gpus;
    }
    std::vector<Gpu> gpus;
    for (const std::string& entry : entries) {
        const Gpu& gpu = findRequestedGpu(entry, visible.gpus);
        if (std::ranges::count(gpus, gpu.uuid, &Gpu::uuid) > 0) {
            throw InputError("--devices names {} twice; each rank needs its own GPU", gpuLabel(gpu));
        }
        gpus.push_back(gpu);
    }
    return gpus;
}

}  // namespace

std::string whyUnsupported(const Gpu& gpu, const GpuSurvey& survey) {
    const int needed = cudaMajorOf(built::kCuda);
    if (needed >= 13 && gpu.computeCapability > 0 && gpu.computeCapability < kOldestCapabilityOfCuda13) {
        return fmt::format(
            "CUDA {} has dropped the {} (compute capability {}.{}). To train on it, build wavtune for CUDA "
            "12: install PyTorch {}'s CUDA 12.6 build in a Python environment, and in wavtune's source "
            "folder run `cmake --preset release -DWAVTUNE_TORCH_DIR=ITS_TORCH_FOLDER`, then `./run`",
            needed, gpu.name, gpu.computeCapability / 10, gpu.computeCapability % 10, built::kTorch);
    }
    if (const int offered = cudaMajorOf(survey.cudaVersion); offered > 0 && offered < needed) {
        return fmt::format(
            "NVIDIA driver {} runs CUDA up to {}, and this wavtune needs CUDA {}. Install driver {} or newer",
            survey.driverVersion, survey.cudaVersion, needed, needed >= 13 ? 580 : 525);
    }
    return {};
}

const GpuProcess* Gpu::occupant() const {
    // One whose size the driver does not tell may hold all that is in use.
    const auto large = std::ranges::find_if(processes, [this](const GpuProcess& process) {
        return process.bytes.value_or(totalBytes - freeBytes) > kSmallContextBytes;
    });
    return large == processes.end() ? nullptr : &*large;
}

bool requestsCpu(const std::string& request) {
    return request == "cpu" || request.starts_with("cpu:");
}

GpuSurvey keepVisibleGpus(const GpuSurvey& survey, const std::string& cudaVisibleDevices) {
    if (survey.gpus.empty()) {
        return survey;
    }
    GpuSurvey visible = survey;
    visible.gpus.clear();
    for (const std::string& entry : splitDeviceList(cudaVisibleDevices)) {
        const Gpu unknownInstance{.index = kNoGpuIndex, .uuid = entry};
        const Gpu* gpu = nullptr;
        if (const std::optional<int> number = parseDeviceNumber(entry)) {
            gpu = findOnlyGpu(survey.gpus, [&](const Gpu& each) { return each.index == *number; });
        } else if (entry.starts_with("MIG-")) {
            const Gpu* instance = findGpuByUuid(survey.migInstances, entry);
            gpu = instance != nullptr ? instance : &unknownInstance;
        } else if (looksLikeGpuUuid(entry)) {
            gpu = findGpuByUuid(survey.gpus, entry);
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
    if (request == "auto") {
        return chooseAutomatically(visible, reporter);
    }
    std::vector<Device> devices;
    for (const Gpu& gpu : namedGpus(request, visible)) {
        devices.push_back(takeGpu(gpu, visible, reporter));
    }
    return devices;
}

Device chooseLaunchedDevice(const std::string& request, const GpuSurvey& visible, int localRank,
                            Reporter& reporter) {
    if (requestsCpu(request) || (request == "auto" && visible.gpus.empty())) {
        return chooseCpuRanks("cpu").front();
    }
    const std::vector<Gpu> gpus = namedGpus(request == "auto" ? "all" : request, visible);
    if (gpus.size() > 1 && localRank >= std::ssize(gpus)) {
        throw InputError(
            "the launcher has started more ranks on a machine than its {}; start one for each GPU",
            countOf(std::ssize(gpus), "GPU"));
    }
    return takeGpu(gpus[gpus.size() > 1 ? localRank : 0], visible, reporter);
}

GpuSurvey keepVisibleGpus(const GpuSurvey& survey) {
    // Unlike an unset one, an empty one hides all.
    const char* restriction = std::getenv("CUDA_VISIBLE_DEVICES");
    return restriction != nullptr ? keepVisibleGpus(survey, restriction) : survey;
}

GpuSurvey surveyVisibleGpus() {
    return keepVisibleGpus(surveyGpus());
}

int64_t countBatchDevices(const std::string& request, const GpuSurvey& visible) {
    SilentReporter toldWhenChosen;
    return request == "auto" ? std::max<int64_t>(1, std::ssize(visible.gpus))
                             : std::ssize(chooseDevices(request, visible, toldWhenChosen));
}

}  // namespace wavtune::platform
