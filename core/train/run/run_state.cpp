#include "core/train/run/run_state.h"

#include <array>

namespace wavtune::train {

const char* stateWord(RunState state) {
    constexpr std::array kWords = {"none",     "opening", "preparing", "running", "stopping",
                                   "finished", "stopped", "failed",    "crashed", "unknown"};
    return kWords.at(static_cast<size_t>(state));
}

bool awaitsStartEvent(const RunHistory& history, double launchTime) {
    return history.startTime().value_or(0) < launchTime;
}

RunState runStateOf(const RunHistory& history, const RunNews& news, double launchTime) {
    if (awaitsStartEvent(history, launchTime)) {
        return news.isProcessAlive ? RunState::Preparing : RunState::Failed;
    }
    if (const auto& end = history.end()) {
        if (end->status == "stopped" && news.isJobAlive) {
            return RunState::Preparing;
        }
        return end->status == "finished"  ? RunState::Finished
               : end->status == "stopped" ? RunState::Stopped
                                          : RunState::Failed;
    }
    if (news.isProcessAlive || news.hasOwner || news.isAliveElsewhere) {
        return RunState::Running;
    }
    return news.isElsewhere ? RunState::Unknown : RunState::Crashed;
}

}  // namespace wavtune::train
