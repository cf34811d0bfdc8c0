#pragma once

#include "core/base/programs.h"
#include "core/launch/workers/channel.h"
#include "core/launch/workers/rank_process.h"
#include "core/platform/devices/usage.h"

namespace wavtune::launch {

/// A `wavtune-worker` that is a child of this process.
class LocalWorker : public RankProcess {
public:
    LocalWorker(const WorkOrder& order, const FileDescriptor& jobFile);

    void signal(int number) override { process_->signal(number); }
    RankState poll() override;
    std::optional<train::UsageEvent> takeUsage() override;

private:
    int rank_;
    FileDescriptor exitMessageFile_;
    std::optional<Channel> heartbeats_;
    std::optional<ChildProcess> process_;
    std::optional<platform::UsageMeter> meter_;
    RankState state_;
    int64_t startupFaults_ = 0;
};

/// Passes on the signals that this process catches.
class SignalRelay {
public:
    /// Those that the workers have not had yet. Throws Stopped if a stop has been asked for twice.
    std::vector<int> take();

private:
    bool stopping_ = false;
};

}  // namespace wavtune::launch
