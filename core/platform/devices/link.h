#pragma once

#include "core/platform/devices/devices.h"

namespace wavtune::platform {

/// What carries the traffic between a set of GPUs.
struct Link {
    /// NCCL's bus bandwidth: what each GPU sends during an all-reduce. 0 if nothing is known.
    double bytesPerSecond = 0;
    bool isMeasured = false;
    std::string name;  ///< of one that is not measured: "NVLink", "PCIe 4 x16"
};

/// What `wavtune doctor` last measured among just these GPUs, or else the assumedLink.
Link linkAmong(const std::vector<Device>& devices);

/// From what the driver says of the slowest connection among them.
Link assumedLink(const std::vector<Device>& devices, const GpuSurvey& survey);

/// Keeps the time of an all-reduce in the user's cache, and returns the link that it shows.
Link rememberAllReduce(const std::vector<Device>& devices, int64_t bytes, double seconds);

}  // namespace wavtune::platform
