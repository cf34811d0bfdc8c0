#pragma once

#include <string>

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

}  // namespace wavtune::platform
