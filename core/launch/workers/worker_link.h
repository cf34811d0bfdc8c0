#pragma once

#include <atomic>

#include "core/launch/job/job.h"
#include "core/launch/workers/channel.h"
#include "core/launch/workers/ticker.h"
#include "core/launch/workers/worker_setup.h"

namespace wavtune::launch {

/// A worker's connection to its `wavtune`. It sends currentActivity() ten times a second, as a heartbeat.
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
    /// The same, with the exit status that tells `wavtune` what kind of error it was.
    [[noreturn]] void fail(const std::exception& error) const;

private:
    void sendHeartbeat();

    WorkerSetup setup_;
    FileDescriptor exitMessageFile_;
    Channel channel_;
    std::atomic<int64_t> heartbeats_ = 0;
    std::atomic<bool> joined_ = false;
    Ticker ticker_;
};

struct ExitMessage {
    int exitStatus;
    std::string cause;  ///< one line
};

/// How a worker tells of an error that it met while `activity`.
ExitMessage exitMessageFor(std::string_view message, int exitStatus, const std::string& activity);

}  // namespace wavtune::launch
