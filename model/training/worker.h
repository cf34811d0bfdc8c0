#pragma once

namespace wavtune {

/// Runs a `wavtune-worker` from start to end. Returns its exit status.
int runWorker();

}  // namespace wavtune
