#pragma once

#include <functional>

#include "core/job/job.h"

namespace wavtune {

/// Runs one `wavtune-worker` per device and calls `tick` about twenty times a second until all have ended.
/// A first stop signal is passed on, so that they stop cleanly; a second ends them at once.
/// Throws Stopped after a stop, and the cause, naming the rank, if one fails. No process is ever left.
void runWorkers(const Job& job, const std::function<void()>& tick);

}  // namespace wavtune
