#pragma once

#include "core/train/run/event_log.h"
#include "core/train/run/run_history.h"

namespace wavtune::train {

enum class RunState {
    None,       ///< no run is open
    Opening,    ///< its events are being read
    Preparing,  ///< started, and still checking its inputs
    Running,
    Stopping,
    Finished,
    Stopped,
    Failed,
    Crashed,  ///< its process is gone, and wrote no end
    Unknown,  ///< it is elsewhere, and has neither ended nor been heard from lately
};

/// In lower case, as `wavtune status` prints it.
const char* stateWord(RunState state);

inline bool isGoing(RunState state) {
    return state == RunState::Preparing || state == RunState::Running || state == RunState::Stopping;
}

inline bool isCutShort(RunState state) {
    return state == RunState::Stopped || state == RunState::Failed || state == RunState::Crashed;
}

/// Whether the process launched at `launchTime` (Unix seconds) has yet to write its start event. Until then,
/// `history` is that of an earlier run in the folder.
bool awaitsStartEvent(const RunHistory& history, double launchTime);

/// The state of the run launched at `launchTime`, or with 0 of whichever run the folder holds. `history` must
/// have every event up to `news`.
RunState runStateOf(const RunHistory& history, const RunNews& news, double launchTime);

}  // namespace wavtune::train
