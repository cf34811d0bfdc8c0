#pragma once

#include <chrono>
#include <limits>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/train/run/events.h"
#include "core/train/run/run_folder.h"
#include "core/train/run/run_process.h"

namespace wavtune::train {

/// The `time` of an event that is written now.
double eventTimeNow();

/// This process, as the writer of that log.
RunOrigin ownOrigin(const fs::path& log);

/// Appends to `events.jsonl`. Each event is one write, so several processes can share the file.
class EventWriter : public Reporter {
public:
    explicit EventWriter(const fs::path& file);

    void write(const Event& event);

    void info(const std::string& message) override { write(InfoEvent{{message}}); }
    void warning(const std::string& message) override { write(WarningEvent{{message}}); }
    void progress(const Progress& update) override;

private:
    fs::path path_;
    FileDescriptor file_;
    std::chrono::steady_clock::time_point lastProgress_;
};

/// Follows `events.jsonl` as it grows. Unknown events and garbled lines are skipped; a last line that is
/// still being written waits for its end.
class EventReader {
public:
    explicit EventReader(fs::path file, int64_t offset = 0) : path_(std::move(file)), offset_(offset) {}

    /// Returns the events added since the last call, reading up to about `maxBytes`. The file may be missing.
    std::vector<TimedEvent> poll(int64_t maxBytes = std::numeric_limits<int64_t>::max());
    /// Whether the last call stopped at `maxBytes`.
    bool hasMore() const { return hasMore_; }

private:
    fs::path path_;
    int64_t offset_;
    std::string unfinishedLine_;
    bool hasMore_ = false;
};

struct RunNews {
    bool isProcessAlive = false;  ///< the one that was started for the run
    bool hasOwner = false;
    bool hasConfig = false;
    /// The run was started on another machine, or this folder is a copy, so a missing lock means nothing.
    bool isElsewhere = false;
    bool isAliveElsewhere = false;
    /// The process is a job that Slurm still holds. It goes on after a stop at its time limit.
    bool isJobAlive = false;
    /// The event log was begun anew, so what was read before is void.
    bool startsOver = false;
    std::vector<TimedEvent> events;
    /// A long log comes in parts, so that its start can be shown while the rest is read.
    bool hasMore = false;
    std::string lastLogLine;
    std::string processFailure;
    std::string problem;  ///< of the follower, which goes on

    /// What a host says of its run. The events travel as the bytes of the log.
    static void fields(auto& self, auto visit) {
        visit("is_process_alive", self.isProcessAlive);
        visit("has_owner", self.hasOwner);
        visit("has_config", self.hasConfig);
        visit("is_elsewhere", self.isElsewhere);
        visit("is_alive_elsewhere", self.isAliveElsewhere);
        visit("is_job_alive", self.isJobAlive);
        visit("last_log_line", self.lastLogLine);
        visit("process_failure", self.processFailure);
    }
};

/// Does all the reading that following a run takes. Any thread may call it, one at a time.
class RunFollower {
public:
    explicit RunFollower(RunFolder folder) : folder_(std::move(folder)), reader_(folder_.events()) {}

    /// `process` is null if none is known.
    RunNews poll(const RunProcess* process);

private:
    bool reopenIfReplaced();
    void lookElsewhere(RunNews& news) const;

    RunFolder folder_;
    EventReader reader_;
    /// Held open so that a new log cannot get the inode of the one that is being read.
    FileDescriptor log_;
    RunOrigin origin_;  ///< of the newest start
    double newestTime_ = 0;
};

}  // namespace wavtune::train
