#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/json.h"

namespace wavtune::platform {

/// Where one rank computes.
struct Device {
    std::string label;  ///< "GPU 2 (Tesla T4)", in nvidia-smi's numbering, or "CPU", "CPU 1"
    std::string uuid;   ///< "GPU-..."; empty for a CPU rank
    std::string host;   ///< empty on the machine of rank 0
    // A GPU's, as they were when it was chosen. They are 0 where the driver does not tell.
    int64_t totalBytes = 0;
    int64_t freeBytes = 0;
    int computeCapability = 0;
    bool drivesDisplay = false;

    bool isGpu() const { return !uuid.empty(); }

    static void fields(auto& self, auto visit) {
        visit("label", self.label);
        visit("uuid", self.uuid);
        visit("host", self.host);
        visit("total_bytes", self.totalBytes);
        visit("free_bytes", self.freeBytes);
        visit("compute_capability", self.computeCapability);
        visit("drives_display", self.drivesDisplay);
    }
};

inline constexpr const char* kNvmlLibrary = "libnvidia-ml.so.1";

/// How one GPU reaches another's memory. With none, their traffic passes through the host's.
enum class PeerAccess { None, Pcie, NvLink };
NLOHMANN_JSON_SERIALIZE_ENUM(PeerAccess, {{PeerAccess::None, "none"},
                                          {PeerAccess::Pcie, "pcie"},
                                          {PeerAccess::NvLink, "nvlink"}})

/// The index of a MIG instance, which nvidia-smi does not number.
inline constexpr int kNoGpuIndex = -1;

struct GpuProcess {
    int64_t pid = 0;               ///< in a container, this may be the host's number
    std::optional<int64_t> bytes;  ///< empty if the driver does not tell
    std::string name;              ///< "python3"; empty likewise

    static void fields(auto& self, auto visit) {
        visit("pid", self.pid);
        visit("bytes", self.bytes);
        visit("name", self.name);
    }
};

/// A GPU that is divided by MIG has the memory and processes of its first instance, which is what CUDA makes
/// of it.
struct Gpu {
    int index = 0;  ///< as nvidia-smi counts, in PCI order
    std::string name;
    std::string uuid;
    int64_t totalBytes = 0;
    int64_t freeBytes = 0;
    std::vector<GpuProcess> processes;  ///< those that compute; a desktop that only draws is not among them
    int computeCapability = 0;          ///< 75 for a T4
    bool drivesDisplay = false;
    // Empty where the driver does not report it.
    std::optional<int> loadPercent;
    std::optional<int> celsius;
    std::optional<double> watts;
    std::optional<double> wattLimit;
    std::optional<int> pcieGeneration;  ///< the fastest that both the GPU and its slot have
    std::optional<int> pcieWidth;       ///< lanes in use
    std::optional<int> pcieMaxWidth;
    std::map<std::string, PeerAccess> peers;  ///< to each other GPU, by its UUID

    /// The process that makes it busy, by holding more memory than a desktop's helpers do; null if it is
    /// idle.
    const GpuProcess* occupant() const;

    static void fields(auto& self, auto visit) {
        visit("index", self.index);
        visit("name", self.name);
        visit("uuid", self.uuid);
        visit("total_bytes", self.totalBytes);
        visit("free_bytes", self.freeBytes);
        visit("processes", self.processes);
        visit("compute_capability", self.computeCapability);
        visit("drives_display", self.drivesDisplay);
        visit("load_percent", self.loadPercent);
        visit("celsius", self.celsius);
        visit("watts", self.watts);
        visit("watt_limit", self.wattLimit);
        visit("pcie_generation", self.pcieGeneration);
        visit("pcie_width", self.pcieWidth);
        visit("pcie_max_width", self.pcieMaxWidth);
        visit("peers", self.peers);
    }
};

struct GpuSurvey {
    std::vector<Gpu> gpus;
    std::vector<Gpu> migInstances;  ///< of all GPUs
    std::string whyNone;            ///< if `gpus` is empty: "no NVIDIA driver is installed"
    std::string driverVersion;
    std::string cudaVersion;  ///< the newest that the driver runs: "13.0"

    static void fields(auto& self, auto visit) {
        visit("gpus", self.gpus);
        visit("mig_instances", self.migInstances);
        visit("why_none", self.whyNone);
        visit("driver_version", self.driverVersion);
        visit("cuda_version", self.cudaVersion);
    }
};

/// Asks NVIDIA's management library about every GPU, whatever CUDA_VISIBLE_DEVICES says. It takes no GPU
/// memory, and the library is loaded only now, so that the programs start without a driver.
GpuSurvey surveyGpus(const std::string& library = kNvmlLibrary);

}  // namespace wavtune::platform
