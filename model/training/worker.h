#pragma once

namespace wavtune {

/// The whole life of a `wavtune-worker`. Returns its exit status.
int runWorker();

}  // namespace wavtune
