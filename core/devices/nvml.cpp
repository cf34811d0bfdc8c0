#include "core/devices/nvml.h"

#include <array>
#include <filesystem>

#include <dlfcn.h>
#include <fmt/core.h>

namespace wavtune {
namespace {

// The part of nvml.h that is needed, so that building takes no CUDA toolkit.
constexpr int kNvmlSuccess = 0;
constexpr int kNvmlBufferTooSmall = 7;
constexpr int kNvmlDriverNotLoaded = 9;
constexpr int kNvmlFunctionNotFound = 13;
constexpr int kNvmlVersionMismatch = 18;
constexpr int kNvmlDieSensor = 0;
constexpr int kNvmlPeerRead = 0;
constexpr int kNvmlPeerNvLink = 2;
constexpr int kNvmlPeerOk = 0;
constexpr unsigned kNvmlTextBytes = 256;
constexpr uint64_t kNvmlUnknownBytes = ~uint64_t{0};

struct NvmlMemory {
    uint64_t total, free, used;
};

struct NvmlProcess {
    uint32_t pid;
    uint64_t bytes;
    uint32_t gpuInstance, computeInstance;
};

struct NvmlUtilization {
    uint32_t gpu, memory;
};

struct NvmlTemperature {
    uint32_t version = sizeof(NvmlTemperature) | 1U << 24;
    int32_t sensor = kNvmlDieSensor;
    int32_t celsius = 0;
};

std::string describeNvmlFailure(int result) {
    switch (result) {
    case kNvmlDriverNotLoaded:
        return "the NVIDIA driver is not loaded";
    case kNvmlVersionMismatch:
        return "the NVIDIA driver was updated and needs a reboot";
    default:
        return fmt::format("the NVIDIA driver fails with NVML error {} (see nvidia-smi)", result);
    }
}

std::optional<double> wattsOf(std::optional<int> milliwatts) {
    return milliwatts ? std::optional(*milliwatts / 1000.0) : std::nullopt;
}

}  // namespace

template <class... Arguments>
int Nvml::resultOf(const char* function, Arguments... arguments) const {
    void* address = library_ ? dlsym(library_.get(), function) : nullptr;
    return address != nullptr ? reinterpret_cast<int (*)(Arguments...)>(address)(arguments...)
                              : kNvmlFunctionNotFound;
}

template <class... Arguments>
bool Nvml::ask(const char* function, Arguments... arguments) const {
    return resultOf(function, arguments...) == kNvmlSuccess;
}

template <class... Arguments>
std::optional<int> Nvml::number(const char* function, Arguments... arguments) const {
    unsigned value = 0;
    return ask(function, arguments..., &value) ? std::optional(static_cast<int>(value)) : std::nullopt;
}

template <class... Arguments>
std::string Nvml::text(const char* function, Arguments... arguments) const {
    std::array<char, kNvmlTextBytes + 1> buffer{};
    return ask(function, arguments..., buffer.data(), kNvmlTextBytes) ? buffer.data() : "";
}

// The library may leave threads behind, so its code stays mapped.
Nvml::Nvml(const std::string& library)
    : library_(dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE), dlclose),
      initResult_(resultOf("nvmlInit_v2")) {}

Nvml::~Nvml() {
    if (initResult_ == kNvmlSuccess) {
        ask("nvmlShutdown");
    }
}

GpuSurvey Nvml::survey() const {
    if (initResult_ != kNvmlSuccess) {
        return {.whyNone = library_ ? describeNvmlFailure(initResult_) : "no NVIDIA driver is installed"};
    }
    GpuSurvey survey{.driverVersion = text("nvmlSystemGetDriverVersion")};
    if (const std::optional<int> cuda = number("nvmlSystemGetCudaDriverVersion_v2")) {
        survey.cudaVersion = fmt::format("{}.{}", *cuda / 1000, *cuda % 1000 / 10);
    }
    std::vector<Handle> devices;
    const unsigned count = number("nvmlDeviceGetCount_v2").value_or(0);
    for (unsigned index = 0; index < count; ++index) {
        // A GPU that has failed, or that this process may not use, has no handle.
        Handle device = nullptr;
        std::optional<Gpu> gpu =
            ask("nvmlDeviceGetHandleByIndex_v2", index, &device) ? describe(device) : std::nullopt;
        if (gpu) {
            gpu->index = static_cast<int>(index);
            survey.gpus.push_back(std::move(*gpu));
            devices.push_back(device);
        }
    }
    for (size_t from = 0; from < devices.size(); ++from) {
        for (size_t to = 0; to < devices.size(); ++to) {
            if (from != to) {
                survey.gpus[from].peers[survey.gpus[to].uuid] = accessBetween(devices[from], devices[to]);
            }
        }
    }
    if (survey.gpus.empty()) {
        survey.whyNone = "the NVIDIA driver finds no usable GPU";
    }
    return survey;
}

std::optional<Gpu> Nvml::read(const std::string& uuid) const {
    Handle device = nullptr;
    return ask("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device) ? describe(device) : std::nullopt;
}

std::optional<Gpu> Nvml::describe(Handle device) const {
    NvmlMemory memory{};  // stays zero on a GPU that shares the host's memory
    ask("nvmlDeviceGetMemoryInfo", device, &memory);
    int major = 0;
    int minor = 0;
    ask("nvmlDeviceGetCudaComputeCapability", device, &major, &minor);
    Gpu gpu{.index = number("nvmlDeviceGetIndex", device).value_or(0),
            .name = text("nvmlDeviceGetName", device),
            .uuid = text("nvmlDeviceGetUUID", device),
            .totalBytes = static_cast<int64_t>(memory.total),
            .freeBytes = static_cast<int64_t>(memory.free),
            .processes = processesOn(device),
            .computeCapability = 10 * major + minor,
            .drivesDisplay = number("nvmlDeviceGetDisplayActive", device) == 1,
            .celsius = celsiusOf(device),
            .watts = wattsOf(number("nvmlDeviceGetPowerUsage", device)),
            .wattLimit = wattsOf(number("nvmlDeviceGetEnforcedPowerLimit", device)),
            // Not the current generation, which drops while a card idles.
            .pcieGeneration = number("nvmlDeviceGetMaxPcieLinkGeneration", device),
            .pcieWidth = number("nvmlDeviceGetCurrPcieLinkWidth", device),
            .pcieMaxWidth = number("nvmlDeviceGetMaxPcieLinkWidth", device)};
    if (NvmlUtilization load{}; ask("nvmlDeviceGetUtilizationRates", device, &load)) {
        gpu.loadPercent = static_cast<int>(load.gpu);
    }
    return gpu.uuid.empty() ? std::nullopt : std::optional(std::move(gpu));
}

std::optional<int> Nvml::celsiusOf(Handle device) const {
    // CUDA 13 deprecates the second function, and older drivers lack the first.
    NvmlTemperature temperature;
    return ask("nvmlDeviceGetTemperatureV", device, &temperature)
               ? temperature.celsius
               : number("nvmlDeviceGetTemperature", device, kNvmlDieSensor);
}

std::vector<GpuProcess> Nvml::processesOn(Handle device) const {
    std::vector<GpuProcess> processes;
    for (const char* function :
         {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2"}) {
        unsigned count = 0;
        if (resultOf(function, device, &count, static_cast<NvmlProcess*>(nullptr)) != kNvmlBufferTooSmall) {
            continue;
        }
        count += 16;  // more may start between the two calls
        std::vector<NvmlProcess> entries(count);
        if (!ask(function, device, &count, entries.data())) {
            continue;
        }
        entries.resize(count);
        for (const NvmlProcess& entry : entries) {
            const std::filesystem::path program = text("nvmlSystemGetProcessName", entry.pid);
            processes.push_back({.pid = entry.pid, .name = program.filename()});
            if (entry.bytes != kNvmlUnknownBytes) {
                processes.back().bytes = static_cast<int64_t>(entry.bytes);
            }
        }
        break;
    }
    return processes;
}

PeerAccess Nvml::accessBetween(Handle from, Handle to) const {
    if (number("nvmlDeviceGetP2PStatus", from, to, kNvmlPeerNvLink) == kNvmlPeerOk) {
        return PeerAccess::NvLink;
    }
    return number("nvmlDeviceGetP2PStatus", from, to, kNvmlPeerRead) == kNvmlPeerOk ? PeerAccess::Pcie
                                                                                    : PeerAccess::None;
}

GpuSurvey surveyGpus(const std::string& library) {
    return Nvml(library).survey();
}

}  // namespace wavtune
