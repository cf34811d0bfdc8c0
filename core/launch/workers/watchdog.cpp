#include "core/launch/workers/watchdog.h"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>
#include <sys/wait.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/stop_signal.h"

namespace wavtune::launch {
namespace {

/// How long a rank that lost its peer waits to be outranked by the failure that caused it.
constexpr double kBlameDelaySeconds = 3;
constexpr double kStallWarningSeconds = 120;
constexpr double kHeartbeatGapSeconds = 0.9;
constexpr const char* kResumeRemedy = "go on with --resume_from_checkpoint true";
constexpr const char* kPeerAccessRemedy = "between GPUs, NCCL_P2P_DISABLE=1 often cures this";

}  // namespace

Watchdog::Watchdog(std::vector<platform::Device> devices, double timeoutSeconds, double joinSeconds,
                   Reporter& reporter)
    : devices_(std::move(devices)),
      timeout_(timeoutSeconds),
      joinTimeout_(std::min(joinSeconds, timeoutSeconds)),
      reporter_(reporter),
      watches_(devices_.size()) {}

bool Watchdog::finished(const std::vector<RankState>& states, double now) {
    for (size_t rank = 0; rank < states.size(); ++rank) {
        Watch& watch = watches_[rank];
        watch.lastHeartbeat = states[rank].heartbeats != watch.state.heartbeats ? now : watch.lastHeartbeat;
        watch.lastBeat = states[rank].activity.beats != watch.state.activity.beats ? now : watch.lastBeat;
        watch.state = states[rank];
    }
    bool running = false;
    int stopStatus = 0;
    std::optional<size_t> bystander;
    for (size_t rank = 0; rank < states.size(); ++rank) {
        if (!states[rank].status) {
            running = true;
            continue;
        }
        judgeEnded(rank);
        const int code = WEXITSTATUS(*states[rank].status);
        bystander = code == kExitPeerLost ? rank : bystander;
        stopStatus = code > kExitSignalBase ? code : stopStatus;
    }
    if (bystander) {
        firstPeerLoss_ = firstPeerLoss_.value_or(now);
        if (!running || now > *firstPeerLoss_ + kBlameDelaySeconds) {
            const RankState& state = states[*bystander];
            throw RankFailure(
                fmt::format("{} lost the other ranks {:.300}", nameOf(*bystander), state.exitMessage),
                devices_.front().isGpu() ? kPeerAccessRemedy : "check the network between them",
                !state.joined);
        }
    } else if (running) {
        judgeRunning(now);
    } else if (stopStatus != 0) {
        throw Stopped(stopSignal() != 0 ? stopSignal() : stopStatus - kExitSignalBase);
    }
    return !running;
}

void Watchdog::judgeEnded(size_t rank) const {
    const RankState& state = watches_[rank].state;
    if (WIFSIGNALED(*state.status)) {
        const int number = WTERMSIG(*state.status);
        throw RankFailure(
            fmt::format("{} was ended by signal {} ({}){}, and was last seen {}", nameOf(rank), number,
                        strsignal(number),
                        number == SIGKILL ? ", which the system also sends when memory runs out" : "",
                        state.activity.what),
            kResumeRemedy, /*beforeJoining=*/false);
    }
    const int code = WEXITSTATUS(*state.status);
    if (code == kExitBadInput && !state.exitMessage.empty()) {
        throw InputError("{}", state.exitMessage);
    }
    if (code != 0 && code != kExitPeerLost && code <= kExitSignalBase) {
        const std::string cause =
            state.exitMessage.empty() ? fmt::format("with exit status {}", code) : state.exitMessage;
        const std::string fault = fmt::format("{} failed {}", nameOf(rank), cause);
        if (code == kExitDiskFull) {
            throw DiskFull(fault);
        }
        // No kernel of ours runs before the ranks have joined.
        if (code == kExitKernelFault && state.joined) {
            throw KernelFault(fault);
        }
        throw RankFailure(fault, "", !state.joined && state.activity.awaitsPeers);
    }
}

void Watchdog::judgeRunning(double now) {
    double oldestHeartbeat = now;
    double newestBeat = 0;
    bool joined = true;
    bool waiting = false;
    for (const Watch& watch : watches_) {
        newestBeat = std::max(newestBeat, watch.lastBeat);
        if (!watch.state.status) {
            oldestHeartbeat = std::min(oldestHeartbeat, watch.lastHeartbeat);
            joined = joined && watch.state.joined;
            waiting = waiting || watch.state.activity.awaitsPeers;
        }
    }
    const double stalled = now - std::min(oldestHeartbeat, newestBeat);
    if (const double limit = waiting ? joinTimeout_ : timeout_;
        !joined && watches_.size() > 1 && stalled > limit) {
        throw RankFailure(
            fmt::format("{}, so the first all-reduce did not end within {:.0f} s", describeStall(now), limit),
            fmt::format("{}; {}", kSlowStartRemedy, kPeerAccessRemedy), /*beforeJoining=*/true);
    }
    if (stalled > timeout_) {
        const bool amongGpus = devices_.size() > 1 && devices_.front().isGpu();
        throw RankFailure(fmt::format("{}, and the run stood still for --ddp_timeout ({:.0f} s)",
                                      describeStall(now), timeout_),
                          fmt::format("{}, and raise the limit if it was only slow{}", kResumeRemedy,
                                      amongGpus ? std::string("; ") + kPeerAccessRemedy : ""),
                          /*beforeJoining=*/false);
    }
    if (const bool worrying = stalled > kStallWarningSeconds; !std::exchange(warned_, worrying) && worrying) {
        reporter_.warning(fmt::format("The run has stood still for {}: {}. It ends after --ddp_timeout ({}).",
                                      formatDuration(stalled), describeStall(now), formatDuration(timeout_)));
    }
}

std::string Watchdog::describeStall(double now) const {
    std::vector<std::string> frozen;
    std::vector<std::string> stuck;
    std::vector<std::string> waiting;
    for (size_t rank = 0; rank < watches_.size(); ++rank) {
        const auto& [state, lastHeartbeat, lastBeat] = watches_[rank];
        if (state.status) {
            continue;
        }
        if (now - lastHeartbeat > kHeartbeatGapSeconds) {
            frozen.push_back(
                fmt::format("{} is stopped or frozen (last seen {})", nameOf(rank), state.activity.what));
        } else if (state.activity.awaitsPeers) {
            waiting.push_back(
                fmt::format("{} waits for the others while {}", nameOf(rank), state.activity.what));
        } else {
            stuck.push_back(fmt::format("{} is stuck while {}", nameOf(rank), state.activity.what));
        }
    }
    return fmt::format("{}", fmt::join(!frozen.empty() ? frozen : !stuck.empty() ? stuck : waiting, ", "));
}

std::string Watchdog::nameOf(size_t rank) const {
    return fmt::format("rank {} ({})", rank, devices_[rank].label);
}

}  // namespace wavtune::launch
