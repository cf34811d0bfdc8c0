#pragma once

#include <map>

#include "core/speech/network/layout.h"
#include "core/train/run/events.h"
#include "model/device/backend.h"
#include "model/device/device_clock.h"

namespace wavtune {

/// Adds up where the time of a rank's updates goes. It never makes the host wait for the device.
class Profile {
public:
    explicit Profile(c10::Device device) : device_(device) {}

    /// Does `work`, and counts its time towards `part` if there is a profile.
    static void time(Profile* profile, const std::string& part, const std::function<void()>& work);
    static std::string partOf(speech::BlockKind kind, std::string_view direction);

    /// Adds an update's own figures, and gives the means so far.
    train::ProfileEvent endUpdate(double seconds, double dataSeconds, double communicationSeconds);

private:
    c10::Device device_;
    std::vector<std::pair<std::string, DeviceClock>> clocks_;  ///< in the order of their first use
    int64_t updates_ = 0;
    double seconds_ = 0;
    double dataSeconds_ = 0;
    double communicationSeconds_ = 0;
};

/// Marks each call of a kernel with an NVTX range. If WAVTUNE_KERNEL_TIMES names a file, it also times them.
class KernelRanges {
public:
    KernelRanges(Backend& backend, bool mayTime);

    /// The same kernels, each within its range. This object must outlive them.
    KernelTable around(KernelTable kernels);

    /// As JSON: each kernel's calls and seconds.
    void writeTimes();

private:
    struct Tally {
        DeviceClock clock;
        int64_t calls = 0;
    };

    void within(const std::string& name, const std::function<void()>& work);
    template <class Arguments, class Result>
    void wrap(const std::string& name, Kernel<Arguments, Result>& kernel);
    template <class Forward, class Backward>
    void wrap(const std::string& name, KernelPair<Forward, Backward>& pair);

    c10::Device device_;
    GpuRuntime* runtime_;
    fs::path file_;  ///< empty unless the kernels are timed
    std::map<std::string, Tally> tallies_;
};

}  // namespace wavtune
