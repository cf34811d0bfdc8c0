#pragma once

#include "core/launch/queue/sweep.h"

namespace wavtune::launch {

struct TrialStatus {
    Trial trial;
    train::RunSummary run;  ///< its state is None if it has not been started
    bool isQueued = false;

    /// As `wavtune status` prints a run's, or "waiting" or "behind".
    const char* stateWord() const;
};

/// Throws InputError if the folder's list of trials is damaged.
std::vector<TrialStatus> surveySweep(const fs::path& folder);

/// Queues the trials that have yet to end. Throws InputError if the folder holds anything but this very
/// sweep.
void startSweep(const fs::path& trainer, const fs::path& folder, Sweep sweep);

/// For the queue's runner: stops trials that are clearly behind, queues killed ones again, and takes the
/// sweep off the queue once all have ended.
void steerSweep(const fs::path& trainer, const fs::path& folder);

/// Takes its waiting trials off the queue, and asks the others to save and stop.
void stopSweep(const fs::path& folder);

}  // namespace wavtune::launch
