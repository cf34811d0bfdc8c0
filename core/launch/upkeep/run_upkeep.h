#pragma once

#include "core/train/run/run_summary.h"

// Naming runs, and clearing them away.
namespace wavtune::launch {

/// What a run folder holds, and what would be lost with it.
struct RunStock {
    int64_t bytes = 0;
    int64_t checkpointBytes = 0;  ///< that freeCheckpoints would free
    int64_t corrections = 0;
    std::vector<fs::path> dependents;  ///< known runs whose model or data lies in the folder

    static void fields(auto& self, auto visit) {
        visit("bytes", self.bytes);
        visit("checkpoint_bytes", self.checkpointBytes);
        visit("corrections", self.corrections);
        visit("dependents", self.dependents);
    }
};

RunStock takeStockOfRun(const fs::path& folder);

void labelRun(const fs::path& folder, const train::RunLabel& label);

/// Deletes the checkpoints, but keeps the newest of a run that has not finished, any that another run starts
/// from, and any with a person's file in it. A run that may be going keeps all.
void freeCheckpoints(const fs::path& folder);

}  // namespace wavtune::launch
