#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <string>

#include "core/base/stopwatch.h"
#include "core/platform/devices/devices.h"

namespace wavtune::platform {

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

/// The fields of UsageEvent.
struct DeviceUsage {
    int64_t own = 0;
    int64_t others = 0;
    int64_t limit = 0;
    std::optional<double> load;
};

/// `usedBefore` is what the GPU held before the process started.
DeviceUsage usageOfGpu(const Gpu& gpu, int pid, int64_t usedBefore);

/// Samples one process on its device each second. A failing GPU can block the driver for good, so the samples
/// are taken on other threads, and nothing waits long for one.
class UsageMeter {
public:
    /// `cores` is the process's share.
    UsageMeter(const Device& device, int pid, double cores);
    UsageMeter(const UsageMeter&) = delete;
    UsageMeter& operator=(const UsageMeter&) = delete;
    ~UsageMeter();

    /// A sample, if a new one is ready. Call it often: it also starts the next.
    std::optional<DeviceUsage> take();

private:
    class Probe;

    void startSample();

    std::shared_ptr<Probe> probe_;
    std::future<std::optional<DeviceUsage>> pending_;
    Stopwatch sinceStart_;
    double nextDue_ = 0;
};

}  // namespace wavtune::platform
