#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wavtune {

struct GpuProcess {
    int64_t pid = 0;               ///< in a container, this may be the host's number
    std::optional<int64_t> bytes;  ///< empty if the driver does not tell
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
};

struct GpuSurvey {
    std::vector<Gpu> gpus;
    std::string whyNone;  ///< if `gpus` is empty: "no NVIDIA driver is installed"
};

/// Asks NVIDIA's management library about every GPU, whatever CUDA_VISIBLE_DEVICES says. It takes no GPU
/// memory, and the library is loaded only now, so that the programs start without a driver.
GpuSurvey surveyGpus(const std::string& library = "libnvidia-ml.so.1");

}  // namespace wavtune
