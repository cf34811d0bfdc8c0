#pragma once

#include "core/launch/workers/launcher_environment.h"

namespace wavtune::launch {

// torchrun keeps MASTER_PORT for a c10d TCPStore of its own, so rank 0 listens elsewhere, and posts its
// port in that store. These two speak just enough of that store's protocol, so that `wavtune` needs no Torch.

/// Throws if the store cannot be reached.
void postLeaderPort(const LaunchedRank& place, int port);

/// 0 if none is posted, or the store cannot be reached.
int postedLeaderPort(const LaunchedRank& place);

}  // namespace wavtune::launch
