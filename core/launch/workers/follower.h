#pragma once

#include "core/base/reporter.h"
#include "core/launch/workers/rank_info.h"

namespace wavtune::launch {

struct Dismissal {
    int exitStatus = 0;
    std::string cause;  ///< of a failure
};

/// The main loop of a launched `wavtune` that is not rank 0: it runs the workers that the Coordinator
/// asks for, and reports on them. Throws if the leader is lost.
Dismissal followLeader(const LaunchedRank& place, const RankInfo& rankInfo, double timeoutSeconds,
                       Reporter& reporter);

}  // namespace wavtune::launch
