#include "core/launch/workers/rank_devices.h"

#include "core/launch/workers/coordinator.h"

namespace wavtune {
namespace {

/// Waking the driver can take seconds, which a run on the CPU need not wait for.
GpuSurvey surveyGpusFor(const std::string& request) {
    return requestsCpu(request) ? GpuSurvey() : surveyVisibleGpus();
}

}  // namespace

std::vector<Device> resolveDevices(const std::string& request, Reporter& reporter) {
    if (const Coordinator* coordinator = Coordinator::current()) {
        return devicesOfRanks(coordinator->rankInfos(), request, reporter);
    }
    return chooseDevices(request, surveyGpusFor(request), reporter);
}

int64_t countBatchDevices(const std::string& request) {
    const Coordinator* coordinator = Coordinator::current();
    return coordinator != nullptr ? std::ssize(coordinator->rankInfos())
                                  : countBatchDevices(request, surveyGpusFor(request));
}

}  // namespace wavtune
