#pragma once

#include <csignal>

#include "core/launch/queue/run_queue.h"
#include "core/train/run/known_runs.h"
#include "tests/commands/workbench.h"
#include "tests/support/scoped_environment.h"

namespace wavtune::test {

/// With a list of runs and a queue of its own. It ends whatever a failed test has left going.
struct DetachedBench : Workbench {
    DetachedBench() {
        environment.set("WAVTUNE_CACHE", path() / "cache");
        environment.set("WAVTUNE_STATE", path() / "state");
    }
    ~DetachedBench() {
        readQueue().runner.signal(SIGKILL);
        for (const KnownRun& known : knownRuns()) {
            known.process.signal(SIGKILL);
        }
    }

    ScopedEnvironment environment;
};

}  // namespace wavtune::test
