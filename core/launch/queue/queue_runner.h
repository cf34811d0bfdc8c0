#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/launch/queue/run_queue.h"
#include "core/platform/devices/devices.h"

namespace wavtune::launch {

/// GPU UUIDs, or kCpuClaim.
struct WantedDevices {
    std::vector<std::string> ids;
    bool takesAnyFree = false;  ///< `--devices auto` on a machine with GPUs
    int64_t count = 0;          ///< if set, just so many of `ids`, which has the CPU once for each rank
};

bool needsGpuSurvey(const QueuedRun& run);

/// `survey` has every GPU of the machine. Throws InputError if the run names one that is not there.
WantedDevices wantedDevices(const QueuedRun& run, const platform::GpuSurvey& survey);

/// For each of `wishes`, in the queue's order, the devices on which it starts now; none if it must wait. A
/// run may overtake one that waits, but not take a device that the other is waiting for.
std::vector<std::vector<std::string>> grantDevices(const std::vector<WantedDevices>& wishes,
                                                   std::multiset<std::string> busy);

/// Notes which started runs have begun or failed, and starts those whose devices are free. Returns whether
/// any work is left.
bool advanceQueue(const fs::path& trainer, const platform::GpuSurvey& survey);

/// Advances the queue until it is done. Throws InputError if another process is doing so.
void runQueue(const fs::path& trainer);

}  // namespace wavtune::launch
