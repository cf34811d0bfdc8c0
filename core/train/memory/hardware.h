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
    double cpuFlops = 0;      ///< as in HostResources
    int64_t hostBytes = 0;    ///< free memory
    GpuKind gpu;              ///< the slowest GPU's kind
    platform::Link link;      ///< if there are several GPUs
};

/// A machine, less its GPUs.
struct HostResources {
    int64_t freeBytes = 0;
    bool cpuHasBf16 = false;
    double cpuFlops =
        0;  ///< see platform::cpuPeakFlops; 0 if it is this machine, which is measured only when need be

    static HostResources here();

    static void fields(auto& self, auto visit) {
        visit("free_bytes", self.freeBytes);
        visit("cpu_has_bf16", self.cpuHasBf16);
        visit("cpu_flops", self.cpuFlops);
    }
};

/// Other machines are taken to have as much free host memory as `host`.
Hardware hardwareOf(const std::vector<platform::Device>& devices,
                    const HostResources& host = HostResources::here());

/// Describes hypothetical GPUs with `gpuBytes` of memory each.
Hardware assumedHardware(const std::vector<int64_t>& gpuBytes);

}  // namespace wavtune::train
