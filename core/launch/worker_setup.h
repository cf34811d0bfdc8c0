#pragma once

#include <string>
#include <vector>

namespace wavtune {

/// A worker's exit status when it failed only because another rank did.
inline constexpr int kExitPeerLost = 3;

/// What the launcher tells a worker through its environment. The names that torchrun also sets keep their
/// meaning.
struct WorkerSetup {
    int rank = 0;
    int localRank = 0;  ///< which of the visible GPUs is its own
    int ranks = 1;
    int storePort = 0;     ///< on loopback, where the ranks find each other
    int storeSocket = -1;  ///< bound to storePort; for rank 0
    int jobFile = -1;
    int failureFile = -1;  ///< takes the one-line cause of a failure

    std::vector<std::string> toEnvironment() const;
    /// Throws InputError if this process was not started by the launcher.
    static WorkerSetup fromEnvironment();
};

}  // namespace wavtune
