#pragma once

#include <string>
#include <vector>

#include "core/base/reporter.h"

namespace wavtune {

/// Where one rank computes.
struct Device {
    std::string label;  ///< "GPU 2 (Tesla T4)", in nvidia-smi's numbering, or "CPU", "CPU 1"
    std::string uuid;   ///< "GPU-..."; empty for a CPU rank

    bool isGpu() const { return !uuid.empty(); }

    static void fields(auto& self, auto visit) {
        visit("label", self.label);
        visit("uuid", self.uuid);
    }
};

/// One Device per rank for a `--devices` value: auto, all, cpu, cpu:N, or a list of numbers or UUIDs.
std::vector<Device> resolveDevices(const std::string& request, Reporter& reporter);

}  // namespace wavtune
