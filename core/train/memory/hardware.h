#pragma once

#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/platform/devices/link.h"

namespace wavtune::train {

/// The host memory for a CPU worker's code, libraries and decoded clips.
inline constexpr int64_t kCpuProcessBytes = 300 * kMiB;

/// What one rank has to work with.
struct DeviceBudget {
    std::string label;
    int64_t bytes = 0;  ///< what is free, less headroom
    bool hasBf16 = true;
};

/// The throughput that is assumed for a generation of GPUs, averaged over an update.
struct GpuKind {
    std::string_view example;  ///< "a T4"
    double halfFlops = 0;
    double fp32Flops = 0;
    double hostBytesPerSecond = 0;
};

/// What a plan is made for. The devices are all GPUs, or all CPU ranks.
struct Hardware {
    std::vector<DeviceBudget> devices;
    bool areGpus = false;
    bool cpuHasBf16 = false;  ///< in hardware
    int64_t hostBytes = 0;    ///< free memory
    GpuKind gpu;              ///< the slowest GPU's kind
    platform::Link link;      ///< if there are several GPUs
};

/// Other machines are taken to have as much free host memory as this one has now.
Hardware hardwareOf(const std::vector<platform::Device>& devices);

/// Describes hypothetical GPUs with `gpuBytes` of memory each.
Hardware assumedHardware(const std::vector<int64_t>& gpuBytes);

}  // namespace wavtune::train
