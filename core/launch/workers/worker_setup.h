#pragma once

#include <string>
#include <vector>

#include "core/base/programs.h"

namespace wavtune::launch {

/// A worker's exit status when it failed only because another rank did.
inline constexpr int kExitPeerLost = 3;

/// What a worker is started for.
enum class WorkerMode { RunJob, TimeCollective, CheckCollectives, Predict };

/// What its `wavtune` tells a worker, through the environment.
struct WorkerSetup {
    WorkerMode mode = WorkerMode::RunJob;
    int parent = 0;  ///< the process id of its `wavtune`
    int rank = 0;
    int worldSize = 1;
    int gpu = -1;         ///< which of the visible GPUs is its own; -1 for a CPU rank
    int coreSharers = 1;  ///< the ranks that run on the same cores, with this one
    std::string storeHost = "127.0.0.1";
    int storePort = 0;     ///< where the ranks find each other; 0 if a lone rank needs no group
    int storeSocket = -1;  ///< bound to storePort; for rank 0
    int jobFile = -1;
    int heartbeatSocket = -1;
    int exitMessageFile = -1;  ///< for the cause of a failure, or the result of a check

    /// Adds the one variable that carries it.
    void addTo(EnvironmentChanges& environment) const;
    /// Throws InputError if this process was not started by `wavtune`.
    static WorkerSetup fromEnvironment();

    static void fields(auto& self, auto visit) {
        visit("mode", self.mode);
        visit("parent", self.parent);
        visit("rank", self.rank);
        visit("world_size", self.worldSize);
        visit("gpu", self.gpu);
        visit("core_sharers", self.coreSharers);
        visit("store_host", self.storeHost);
        visit("store_port", self.storePort);
        visit("store_socket", self.storeSocket);
        visit("job_file", self.jobFile);
        visit("heartbeat_socket", self.heartbeatSocket);
        visit("exit_message_file", self.exitMessageFile);
    }
};

/// The cores in this process's affinity mask.
std::vector<int> allowedCores();

/// This rank's share of them: at least one.
int ownCores();

}  // namespace wavtune::launch
