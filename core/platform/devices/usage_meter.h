#pragma once

#include <future>
#include <memory>
#include <optional>

#include "core/base/stopwatch.h"
#include "core/platform/devices/devices.h"
#include "core/platform/devices/gpu_survey.h"

namespace wavtune {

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

}  // namespace wavtune
