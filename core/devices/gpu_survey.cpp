#include "core/devices/gpu_survey.h"

#include <array>
#include <memory>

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
constexpr unsigned kNvmlTextBytes = 96;
constexpr uint64_t kNvmlUnknownBytes = ~uint64_t{0};

using NvmlDevice = void*;

struct NvmlMemory {
    uint64_t total, free, used;
};

struct NvmlProcess {
    uint32_t pid;
    uint64_t bytes;
    uint32_t gpuInstance, computeInstance;
};

class Nvml {
public:
    // The library may leave threads behind, so its code stays mapped.
    explicit Nvml(const std::string& library)
        : handle_(dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE), dlclose) {}

    bool isInstalled() const { return handle_ != nullptr; }

    /// The arguments must have exactly the types that nvml.h declares.
    template <class... Arguments>
    int call(const char* name, Arguments... arguments) const {
        const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(handle_.get(), name));
        return function != nullptr ? function(arguments...) : kNvmlFunctionNotFound;
    }

    std::string text(const char* name, NvmlDevice device) const {
        std::array<char, kNvmlTextBytes + 1> buffer{};
        return call(name, device, buffer.data(), kNvmlTextBytes) == kNvmlSuccess ? buffer.data() : "";
    }

private:
    std::unique_ptr<void, int (*)(void*)> handle_;
};

std::vector<GpuProcess> computeProcessesOn(const Nvml& nvml, NvmlDevice device) {
    std::vector<GpuProcess> processes;
    for (const char* name :
         {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2"}) {
        unsigned count = 0;
        if (nvml.call(name, device, &count, static_cast<NvmlProcess*>(nullptr)) != kNvmlBufferTooSmall) {
            continue;
        }
        count += 16;  // more may start between the two calls
        std::vector<NvmlProcess> entries(count);
        if (nvml.call(name, device, &count, entries.data()) != kNvmlSuccess) {
            continue;
        }
        entries.resize(count);
        for (const NvmlProcess& entry : entries) {
            processes.push_back({.pid = entry.pid});
            if (entry.bytes != kNvmlUnknownBytes) {
                processes.back().bytes = static_cast<int64_t>(entry.bytes);
            }
        }
        break;
    }
    return processes;
}

/// Empty for a GPU that has failed, or that this process may not use.
std::optional<Gpu> describeGpu(const Nvml& nvml, unsigned index) {
    NvmlDevice device = nullptr;
    if (nvml.call("nvmlDeviceGetHandleByIndex_v2", index, &device) != kNvmlSuccess) {
        return std::nullopt;
    }
    NvmlMemory memory{};  // stays zero on a GPU that shares the host's memory
    nvml.call("nvmlDeviceGetMemoryInfo", device, &memory);
    Gpu gpu{.index = static_cast<int>(index),
            .name = nvml.text("nvmlDeviceGetName", device),
            .uuid = nvml.text("nvmlDeviceGetUUID", device),
            .totalBytes = static_cast<int64_t>(memory.total),
            .freeBytes = static_cast<int64_t>(memory.free),
            .processes = computeProcessesOn(nvml, device)};
    return gpu.uuid.empty() ? std::nullopt : std::optional(std::move(gpu));
}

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

}  // namespace

GpuSurvey surveyGpus(const std::string& library) {
    const Nvml nvml(library);
    if (!nvml.isInstalled()) {
        return {.whyNone = "no NVIDIA driver is installed"};
    }
    if (const int result = nvml.call("nvmlInit_v2"); result != kNvmlSuccess) {
        return {.whyNone = describeNvmlFailure(result)};
    }
    GpuSurvey survey;
    unsigned count = 0;
    nvml.call("nvmlDeviceGetCount_v2", &count);
    for (unsigned index = 0; index < count; ++index) {
        if (std::optional<Gpu> gpu = describeGpu(nvml, index)) {
            survey.gpus.push_back(std::move(*gpu));
        }
    }
    nvml.call("nvmlShutdown");
    if (survey.gpus.empty()) {
        survey.whyNone = "the NVIDIA driver finds no usable GPU";
    }
    return survey;
}

}  // namespace wavtune
