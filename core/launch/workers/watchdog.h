#pragma once

#include <stdexcept>

#include "core/launch/workers/rank_process.h"

namespace wavtune::launch {

inline constexpr const char* kSlowStartRemedy = "raise --join_timeout if the start was only slow";

/// A rank has died or hung, through no fault of the input.
class RankFailure : public std::runtime_error {
public:
    RankFailure(const std::string& fault, const std::string& remedy, bool beforeJoining)
        : std::runtime_error(remedy.empty() ? fault : fault + "; " + remedy),
          faultSize_(fault.size()),
          beforeJoining_(beforeJoining) {}

    /// The message without its remedy.
    std::string fault() const { return {what(), faultSize_}; }
    /// The first all-reduce had not ended.
    bool beforeJoining() const { return beforeJoining_; }

private:
    size_t faultSize_;
    bool beforeJoining_;
};

/// A rank's GPU has met an error that a wrong kernel can cause.
class KernelFault : public RankFailure {
public:
    explicit KernelFault(const std::string& fault) : RankFailure(fault, "", /*beforeJoining=*/false) {}
};

/// Decides from the workers' states whether a run goes on, and whom to blame if not. One stuck rank soon
/// stalls all, so a run hangs only if no rank gets anywhere; ranks may wait for a slow one for any time.
class Watchdog {
public:
    Watchdog(std::vector<platform::Device> devices, double timeoutSeconds, double joinSeconds,
             Reporter& reporter);

    /// False while the ranks work; true once all have finished. `now` is in seconds from their start.
    /// Throws Stopped if they have stopped, InputError if one has found bad input, DiskFull, or else
    /// RankFailure.
    bool finished(const std::vector<RankState>& states, double now);

private:
    struct Watch {
        RankState state;
        double lastHeartbeat = 0;
        double lastBeat = 0;
    };

    void judgeEnded(size_t rank) const;
    void judgeRunning(double now);
    /// Who holds the others up, and doing what.
    std::string describeStall(double now) const;
    std::string nameOf(size_t rank) const;

    std::vector<platform::Device> devices_;
    double timeout_;
    double joinTimeout_;
    Reporter& reporter_;
    std::vector<Watch> watches_;
    std::optional<double> firstPeerLoss_;
    bool warned_ = false;
};

}  // namespace wavtune::launch
