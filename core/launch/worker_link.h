#pragma once

#include <atomic>

#include "core/job/job.h"
#include "core/launch/channel.h"
#include "core/launch/ticker.h"
#include "core/launch/worker_setup.h"

namespace wavtune {

/// A worker's end of the tie to its `wavtune`. Ten times a second it passes on currentActivity().
class WorkerLink {
public:
    explicit WorkerLink(const WorkerSetup& setup);

    Job receiveJob() const;

    /// The first all-reduce has given the right sum.
    void reportJoined();

    void answer(const Json& result) const;

    /// Ends the process without destructors, in which a process group would wait for ranks that will never
    /// come. A fault of the device is this rank's own, whatever `exitStatus` says.
    [[noreturn]] void fail(std::string_view message, int exitStatus) const;

private:
    void sendPulse();

    WorkerSetup setup_;
    FileDescriptor farewellFile_;
    Channel channel_;
    std::atomic<int64_t> pulses_ = 0;
    std::atomic<bool> joined_ = false;
    Ticker ticker_;
};

struct Farewell {
    int exitStatus;
    std::string cause;  ///< one line
};

/// How a worker tells of an error that it met while `activity`.
Farewell farewellFor(std::string_view message, int exitStatus, const std::string& activity);

}  // namespace wavtune
