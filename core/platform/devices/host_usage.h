#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace wavtune {

struct HostMemory {
    int64_t totalBytes = 0;
    int64_t availableBytes = 0;  ///< counts the caches that the system can drop
};

HostMemory hostMemory();

std::string hostName();
/// Differs from machine to machine, and from boot to boot. Empty where the system does not tell.
std::string bootId();

/// All zero if there is no such process.
struct ProcessUsage {
    int64_t residentBytes = 0;
    double cpuSeconds = 0;
    int64_t pageFaults = 0;
    std::optional<int64_t> startTick;  ///< since the boot; empty once it has ended
};

ProcessUsage processUsage(int pid);

}  // namespace wavtune
