#pragma once

#include <string>
#include <vector>

#include "core/train/run/event_log.h"
#include "core/train/run/run_folder.h"
#include "core/train/run/run_process.h"

namespace wavtune::train {

struct RunNews {
    bool isProcessAlive = false;  ///< the one that was started for the run
    bool hasOwner = false;
    bool hasConfig = false;
    /// The event log was begun anew, so what was read before is void.
    bool startsOver = false;
    std::vector<TimedEvent> events;
    /// A long log comes in parts, so that its start can be shown while the rest is read.
    bool hasMore = false;
    std::string lastLogLine;
    std::string processFailure;
};

/// Does all the reading that following a run takes. Any thread may call it, one at a time.
class RunFollower {
public:
    explicit RunFollower(RunFolder folder) : folder_(std::move(folder)), reader_(folder_.events()) {}

    /// `process` is null if none is known.
    RunNews poll(const RunProcess* process);

private:
    bool reopenIfReplaced();

    RunFolder folder_;
    EventReader reader_;
    /// Held open so that a new log cannot get the inode of the one that is being read.
    FileDescriptor log_;
};

}  // namespace wavtune::train
