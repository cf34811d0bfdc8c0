#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wavtune {

inline constexpr const char* kNvmlLibrary = "libnvidia-ml.so.1";

/// How one GPU reaches another's memory. With none, their traffic passes through the host's.
enum class PeerAccess { None, Pcie, NvLink };

struct GpuProcess {
    int64_t pid = 0;               ///< in a container, this may be the host's number
    std::optional<int64_t> bytes;  ///< empty if the driver does not tell
    std::string name;              ///< "python3"; empty likewise
};

struct Gpu {
    int index = 0;  ///< as nvidia-smi counts, in PCI order
    std::string name;
    std::string uuid;
    int64_t totalBytes = 0;
    int64_t freeBytes = 0;
    std::vector<GpuProcess> processes;  ///< those that compute; a desktop that only draws is not among them
    int computeCapability = 0;          ///< 75 for a T4
    bool drivesDisplay = false;
    // Empty where the card does not tell.
    std::optional<int> loadPercent;
    std::optional<int> celsius;
    std::optional<double> watts;
    std::optional<double> wattLimit;
    std::optional<int> pcieGeneration;  ///< the fastest that both the card and its slot have
    std::optional<int> pcieWidth;       ///< lanes in use
    std::optional<int> pcieMaxWidth;
    std::map<std::string, PeerAccess> peers;  ///< to each other GPU, by its UUID
};

struct GpuSurvey {
    std::vector<Gpu> gpus;
    std::string whyNone;  ///< if `gpus` is empty: "no NVIDIA driver is installed"
    std::string driverVersion;
    std::string cudaVersion;  ///< the newest that the driver runs: "13.0"
};

/// Asks NVIDIA's management library about every GPU, whatever CUDA_VISIBLE_DEVICES says. It takes no GPU
/// memory, and the library is loaded only now, so that the programs start without a driver.
GpuSurvey surveyGpus(const std::string& library = kNvmlLibrary);

}  // namespace wavtune
