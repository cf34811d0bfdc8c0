#pragma once

#include <map>

#include "core/base/files.h"
#include "model/device/backend.h"
#include "model/device/device_clock.h"

namespace wavtune {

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
