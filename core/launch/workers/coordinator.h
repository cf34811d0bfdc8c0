#pragma once

#include <memory>

#include "core/launch/workers/channel.h"
#include "core/launch/workers/rank_info.h"
#include "core/launch/workers/rank_process.h"
#include "core/launch/workers/ticker.h"

namespace wavtune::launch {

/// Under a launcher every rank is a `wavtune` with one worker. Rank 0 leads: it prepares the job, tells the
/// others what to start, watches all workers and ends the run. This is its side; follower.h has the other.
class Coordinator {
public:
    /// This process's coordinator; null unless a launcher started it as rank 0.
    static Coordinator* current();

    Coordinator(const LaunchedRank& place, RankInfo rankInfo);
    Coordinator(const Coordinator&) = delete;
    Coordinator& operator=(const Coordinator&) = delete;
    ~Coordinator();

    /// Waits for every other rank.
    void gather(double timeoutSeconds, Reporter& reporter);

    const std::vector<RankInfo>& rankInfos() const { return rankInfos_; }

    /// The address of the machine of `rank` that all others can reach. Rank 0 listens at its own alone.
    const std::string& addressOfRank(int rank) const { return addresses_[rank]; }

    /// Has another rank start its worker, after it has checked that it sees `paths`.
    std::unique_ptr<RankProcess> start(const WorkOrder& order, std::string_view job,
                                       const std::vector<std::string>& paths, double timeoutSeconds);

    /// Lets the others exit. Launchers kill all ranks once one has failed, so the run folder is written
    /// first.
    void dismiss(int exitStatus, const std::string& cause);

private:
    FileDescriptor openListener() const;
    /// Returns true once the caller has said which rank it is, or has disconnected.
    bool admit(std::unique_ptr<Channel>& caller, Reporter& reporter);
    std::string missingRanks() const;

    LaunchedRank place_;
    // By rank.
    std::vector<RankInfo> rankInfos_;
    std::vector<std::string> addresses_;
    std::vector<std::unique_ptr<Channel>> channels_;
    int64_t starts_ = 0;
    std::optional<Ticker> pings_;
};

}  // namespace wavtune::launch
