#pragma once

#include <string_view>

namespace wavtune {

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
};

inline bool isGoing(RunState state) {
    return state == RunState::Preparing || state == RunState::Running || state == RunState::Stopping;
}

inline bool isCutShort(RunState state) {
    return state == RunState::Stopped || state == RunState::Failed || state == RunState::Crashed;
}

/// For the `status` of an `end` event.
inline RunState stateAtEnd(std::string_view status) {
    return status == "finished"  ? RunState::Finished
           : status == "stopped" ? RunState::Stopped
                                 : RunState::Failed;
}

}  // namespace wavtune
