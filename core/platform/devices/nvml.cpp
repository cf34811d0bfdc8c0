#include "core/platform/devices/nvml.h"

#include <array>
#include <filesystem>

#include <dlfcn.h>
#include <fmt/core.h>
#include <nvml.h>

/// The function of that name in this object's library, with the type that nvml.h gives it.
#define NVML_FUNCTION(name) NvmlFunction<decltype(name)>(library_.get(), #name)

namespace wavtune::platform {
namespace {

constexpr unsigned kNvmlTextBytes = 256;

/// A function that the driver may lack.
template <class Signature>
class NvmlFunction {
public:
    NvmlFunction(void* library, const char* name)
        : function_(library != nullptr ? reinterpret_cast<Signature*>(dlsym(library, name)) : nullptr) {}

    nvmlReturn_t operator()(auto... arguments) const {
        return function_ != nullptr ? function_(arguments...) : NVML_ERROR_FUNCTION_NOT_FOUND;
    }

    /// What it writes to its last argument; empty if it fails.
    template <class Value>
    std::optional<Value> value(auto... arguments) const {
        Value result{};
        return (*this)(arguments..., &result) == NVML_SUCCESS ? std::optional(result) : std::nullopt;
    }

    std::optional<int> number(auto... arguments) const { return value<unsigned>(arguments...); }

    std::string text(auto... arguments) const {
        std::array<char, kNvmlTextBytes + 1> buffer{};
        return (*this)(arguments..., buffer.data(), kNvmlTextBytes) == NVML_SUCCESS ? buffer.data() : "";
    }

private:
    Signature* function_;
};

std::string describeNvmlFailure(int result) {
    switch (result) {
    case NVML_ERROR_DRIVER_NOT_LOADED:
        return "the NVIDIA driver is not loaded";
    case NVML_ERROR_LIB_RM_VERSION_MISMATCH:
        return "the NVIDIA driver was updated and needs a reboot";
    default:
        return fmt::format("the NVIDIA driver fails with NVML error {} (see nvidia-smi)", result);
    }
}

std::optional<double> wattsOf(std::optional<int> milliwatts) {
    return milliwatts ? std::optional(*milliwatts / 1000.0) : std::nullopt;
}

}  // namespace

// The library may leave threads behind, so its code stays mapped.
Nvml::Nvml(const std::string& library)
    : library_(dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE), dlclose),
      initResult_(NVML_FUNCTION(nvmlInit_v2)()) {}

Nvml::~Nvml() {
    if (initResult_ == NVML_SUCCESS) {
        NVML_FUNCTION(nvmlShutdown)();
    }
}

GpuSurvey Nvml::survey() const {
    if (initResult_ != NVML_SUCCESS) {
        return {.whyNone = library_ ? describeNvmlFailure(initResult_) : "no NVIDIA driver is installed"};
    }
    GpuSurvey survey{.driverVersion = NVML_FUNCTION(nvmlSystemGetDriverVersion).text()};
    if (const std::optional<int> cuda = NVML_FUNCTION(nvmlSystemGetCudaDriverVersion_v2).value<int>()) {
        survey.cudaVersion = fmt::format("{}.{}", *cuda / 1000, *cuda % 1000 / 10);
    }
    std::vector<Handle> devices;
    const unsigned count = NVML_FUNCTION(nvmlDeviceGetCount_v2).number().value_or(0);
    for (unsigned index = 0; index < count; ++index) {
        // A GPU that has failed, or that this process may not use, has no handle.
        const auto device = NVML_FUNCTION(nvmlDeviceGetHandleByIndex_v2).value<Handle>(index);
        std::optional<Gpu> gpu = device ? describe(*device) : std::nullopt;
        if (!gpu) {
            continue;
        }
        gpu->index = static_cast<int>(index);
        for (Gpu& instance : migInstancesOf(*device)) {
            instance.index = kNoGpuIndex;
            instance.computeCapability =
                gpu->computeCapability;  // which the driver tells only for a whole GPU
            survey.migInstances.push_back(std::move(instance));
        }
        survey.gpus.push_back(std::move(*gpu));
        devices.push_back(*device);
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
    const auto device = NVML_FUNCTION(nvmlDeviceGetHandleByUUID).value<Handle>(uuid.c_str());
    return device ? describe(*device) : std::nullopt;
}

std::optional<Gpu> Nvml::describe(Handle device) const {
    nvmlMemory_t memory{};  // stays zero on a GPU that shares the host's memory
    NVML_FUNCTION(nvmlDeviceGetMemoryInfo)(device, &memory);
    int major = 0;
    int minor = 0;
    NVML_FUNCTION(nvmlDeviceGetCudaComputeCapability)(device, &major, &minor);
    Gpu gpu{.index = NVML_FUNCTION(nvmlDeviceGetIndex).number(device).value_or(0),
            .name = NVML_FUNCTION(nvmlDeviceGetName).text(device),
            .uuid = NVML_FUNCTION(nvmlDeviceGetUUID).text(device),
            .totalBytes = static_cast<int64_t>(memory.total),
            .freeBytes = static_cast<int64_t>(memory.free),
            .processes = processesOn(device),
            .computeCapability = 10 * major + minor,
            .drivesDisplay = NVML_FUNCTION(nvmlDeviceGetDisplayActive).value<nvmlEnableState_t>(device) ==
                             NVML_FEATURE_ENABLED,
            .celsius = celsiusOf(device),
            .watts = wattsOf(NVML_FUNCTION(nvmlDeviceGetPowerUsage).number(device)),
            .wattLimit = wattsOf(NVML_FUNCTION(nvmlDeviceGetEnforcedPowerLimit).number(device)),
            // Not the current generation, which drops while a GPU idles.
            .pcieGeneration = NVML_FUNCTION(nvmlDeviceGetMaxPcieLinkGeneration).number(device),
            .pcieWidth = NVML_FUNCTION(nvmlDeviceGetCurrPcieLinkWidth).number(device),
            .pcieMaxWidth = NVML_FUNCTION(nvmlDeviceGetMaxPcieLinkWidth).number(device)};
    if (const auto load = NVML_FUNCTION(nvmlDeviceGetUtilizationRates).value<nvmlUtilization_t>(device)) {
        gpu.loadPercent = static_cast<int>(load->gpu);
    }
    if (const std::vector<Gpu> instances = migInstancesOf(device); !instances.empty()) {
        gpu.totalBytes = instances.front().totalBytes;
        gpu.freeBytes = instances.front().freeBytes;
        gpu.processes = instances.front().processes;
    }
    return gpu.uuid.empty() ? std::nullopt : std::optional(std::move(gpu));
}

std::vector<Gpu> Nvml::migInstancesOf(Handle device) const {
    std::vector<Gpu> instances;
    const unsigned slots = NVML_FUNCTION(nvmlDeviceGetMaxMigDeviceCount).number(device).value_or(0);
    for (unsigned slot = 0; slot < slots; ++slot) {
        const auto handle = NVML_FUNCTION(nvmlDeviceGetMigDeviceHandleByIndex).value<Handle>(device, slot);
        if (std::optional<Gpu> instance = handle ? describe(*handle) : std::nullopt) {
            instances.push_back(std::move(*instance));
        }
    }
    return instances;
}

std::optional<int> Nvml::celsiusOf(Handle device) const {
    nvmlTemperature_t reading{.version = nvmlTemperature_v1, .sensorType = NVML_TEMPERATURE_GPU};
    return NVML_FUNCTION(nvmlDeviceGetTemperatureV)(device, &reading) == NVML_SUCCESS
               ? std::optional(reading.temperature)
               : std::nullopt;
}

std::vector<GpuProcess> Nvml::processesOn(Handle device) const {
    const auto list = NVML_FUNCTION(nvmlDeviceGetComputeRunningProcesses_v3);
    unsigned count = 0;
    if (list(device, &count, nullptr) != NVML_ERROR_INSUFFICIENT_SIZE) {
        return {};
    }
    count += 16;  // more may start between the two calls
    std::vector<nvmlProcessInfo_t> entries(count);
    entries.resize(list(device, &count, entries.data()) == NVML_SUCCESS ? count : 0);
    std::vector<GpuProcess> processes;
    for (const nvmlProcessInfo_t& entry : entries) {
        const std::filesystem::path program = NVML_FUNCTION(nvmlSystemGetProcessName).text(entry.pid);
        processes.push_back({.pid = entry.pid, .name = program.filename()});
        if (const auto bytes = static_cast<int64_t>(entry.usedGpuMemory); bytes != NVML_VALUE_NOT_AVAILABLE) {
            processes.back().bytes = bytes;
        }
    }
    return processes;
}

PeerAccess Nvml::accessBetween(Handle from, Handle to) const {
    const auto has = [&](nvmlGpuP2PCapsIndex_t capability) {
        return NVML_FUNCTION(nvmlDeviceGetP2PStatus).value<nvmlGpuP2PStatus_t>(from, to, capability) ==
               NVML_P2P_STATUS_OK;
    };
    return has(NVML_P2P_CAPS_INDEX_NVLINK) ? PeerAccess::NvLink
           : has(NVML_P2P_CAPS_INDEX_READ) ? PeerAccess::Pcie
                                           : PeerAccess::None;
}

GpuSurvey surveyGpus(const std::string& library) {
    return Nvml(library).survey();
}

}  // namespace wavtune::platform
