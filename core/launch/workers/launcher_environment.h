#pragma once

#include <optional>
#include <string>
#include <vector>

namespace wavtune::launch {

/// The place in a run that torchrun, deepspeed, srun or a person has given this process.
struct LaunchedRank {
    int rank = 0;
    int worldSize = 1;
    std::optional<int> localRank;
    std::string host;  ///< of rank 0
    int port = 0;
    bool onOneMachine = false;
    /// torchrun itself listens at the port, with a key-value store for its ranks.
    bool portHasStore = false;
    /// The parent is a launcher that lives as long as the run, not a shell that may log out.
    bool parentIsLauncher = false;
};

/// Removes `--local_rank=N`, in any spelling and from anywhere before a `--`, and returns N.
std::optional<int> takeLocalRank(std::vector<std::string>& words);

/// Empty if no launcher started this process. Throws InputError if its variables make no sense.
std::optional<LaunchedRank> launchedRank(std::optional<int> localRankArgument);

/// "gpu07" of Slurm's "gpu[07-09,12],login1"
std::string firstHostOf(const std::string& nodeList);

/// torchrun sets OMP_NUM_THREADS=1 unless the user has set it. That would leave most cores idle.
void forgetLaunchersThreadLimit();

// torchrun keeps MASTER_PORT for a c10d TCPStore of its own, so rank 0 listens elsewhere, and posts its
// port in that store. These two speak just enough of that store's protocol, so that `wavtune` needs no Torch.

/// Throws if the store cannot be reached.
void postLeaderPort(const LaunchedRank& place, int port);

/// 0 if none is posted, or the store cannot be reached.
int postedLeaderPort(const LaunchedRank& place);

}  // namespace wavtune::launch
