#pragma once

#include <cstdint>

namespace wavtune {

struct HostMemory {
    int64_t totalBytes = 0;
    int64_t availableBytes = 0;  ///< counts the caches that the system can drop
};

HostMemory hostMemory();

/// All zero if there is no such process.
struct ProcessUsage {
    int64_t residentBytes = 0;
    double cpuSeconds = 0;
    int64_t pageFaults = 0;
};

ProcessUsage processUsage(int pid);

}  // namespace wavtune
