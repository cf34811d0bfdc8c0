#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/base/activity.h"
#include "core/launch/workers/worker_setup.h"
#include "core/platform/devices/devices.h"
#include "core/train/run/events.h"

namespace wavtune::launch {

/// A worker's exit status after an error of its GPU that a wrong kernel can cause.
inline constexpr int kExitKernelFault = 4;
/// A worker's exit status when a file did not fit on its disk.
inline constexpr int kExitDiskFull = 5;

/// What is known of one worker.
struct RankState {
    int64_t heartbeats = 0;  ///< grows as long as the process runs at all
    Activity activity{"starting"};
    bool joined = false;        ///< it has finished the first all-reduce
    std::optional<int> status;  ///< from wait(2), once it has ended
    std::string exitMessage;    ///< the cause of its failure, or the result of a check

    static void fields(auto& self, auto visit) {
        visit("pulses", self.heartbeats);
        visit("what", self.activity.what);
        visit("beats", self.activity.beats);
        visit("awaits_peers", self.activity.awaitsPeers);
        visit("joined", self.joined);
        visit("status", self.status);
        visit("farewell", self.exitMessage);
    }
};

/// All that it takes to start one worker, but for the job.
struct WorkOrder {
    WorkerSetup setup;
    platform::Device device;
    std::map<std::string, std::string> environment;
    std::string address;  ///< of its machine, on the network between the ranks

    static void fields(auto& self, auto visit) {
        visit("setup", self.setup);
        visit("device", self.device);
        visit("environment", self.environment);
        visit("address", self.address);
    }
};

/// A worker, of this `wavtune` or of another. It is killed with this object.
class RankProcess {
public:
    virtual ~RankProcess() = default;

    virtual void signal(int number) = 0;
    /// Does not block.
    virtual RankState poll() = 0;
    /// The newest sample, if there has been one since the last call.
    virtual std::optional<train::UsageEvent> takeUsage() = 0;
};

}  // namespace wavtune::launch
