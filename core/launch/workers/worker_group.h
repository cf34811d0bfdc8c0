#pragma once

#include "core/launch/job/job.h"
#include "core/launch/workers/worker_setup.h"
#include "core/train/run/events.h"

namespace wavtune::launch {

/// Whoever waits for the workers. Its warnings are the watchdog's.
class WorkerListener : public Reporter {
public:
    /// Many times a second.
    virtual void tick() {}
    /// About once a second for each rank.
    virtual void usage(const train::UsageEvent& /*sample*/) {}
};

/// Runs one `wavtune-worker` for each of the job's devices until all have ended, and returns the answer of
/// rank 0. Modes other than RunJob use only its devices and options.
/// A first stop signal is passed on, so that they stop cleanly; a second ends them at once. Throws Stopped
/// after a stop, InputError, or RankFailure. No process is ever left.
std::string runWorkers(const Job& job, WorkerListener& listener, WorkerMode mode = WorkerMode::RunJob);

}  // namespace wavtune::launch
