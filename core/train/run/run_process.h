#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/programs.h"
#include "core/platform/slurm/slurm.h"
#include "core/train/run/events.h"

namespace wavtune::train {

/// Names the file in which a `wavtune` process records its warnings and its fatal error, as events, for the
/// program that started it. Unlike a run's own event log, it can be written before the inputs are checked.
inline constexpr const char* kLaunchEventsVariable = "WAVTUNE_LAUNCH_EVENTS";

/// Appends to this process's launch events, if it has any. A failure to write is ignored.
void recordLaunchEvent(const Event& event);

/// The boot and the clock tick at which a process began; empty once it has ended.
std::string birthOf(int pid);

/// A `wavtune` process, or a Slurm job that runs one. It can be stored and read back by another program: a
/// later process with the same id, or one on another machine, does not pass for it.
class RunProcess {
public:
    /// No process.
    RunProcess() = default;

    /// Starts `program` in a session of its own, so that it outlives the window or the terminal. What it
    /// prints goes to a log in the cache folder. Throws InputError if it cannot be started.
    RunProcess(const fs::path& program, std::vector<std::string> arguments,
               EnvironmentChanges environment = {});

    /// The same as a job, which may wait for days before it begins.
    RunProcess(const platform::SlurmRequest& request, const fs::path& program,
               std::vector<std::string> arguments, EnvironmentChanges environment);

    /// If this process prints to a file, it records launch events from now on.
    static RunProcess current();

    bool isNone() const { return pid_ == 0 && job_.empty(); }
    /// 0 for a job.
    int pid() const { return pid_; }
    /// Slurm's id; empty for a process.
    const std::string& job() const { return job_; }
    bool isAlive() const;
    /// False if the process has ended or is another user's.
    bool signal(int number) const;
    /// Unix seconds; every event of this process is later.
    double launchTime() const { return launchTime_; }
    /// Empty if it prints to a terminal or a pipe.
    fs::path log() const { return log_; }
    std::string lastLogLine() const;
    /// The error that it ended with, if any.
    std::string failure() const;

    static void fields(auto& self, auto visit) {
        visit("pid", self.pid_);
        visit("birth", self.birth_);
        visit("job", self.job_);
        visit("launch_time", self.launchTime_);
        visit("log", self.log_);
        visit("log_start", self.logStart_);
        visit("events", self.events_);
    }

private:
    int pid_ = 0;
    std::string birth_;
    std::string job_;
    double launchTime_ = 0;
    std::string log_;
    int64_t logStart_ = 0;  ///< bytes that were there before, as in a log that a script appends to
    std::string events_;    ///< see kLaunchEventsVariable
};

/// An unused name in the cache's folder of logs.
fs::path freshLaunchFile(std::string_view extension);

}  // namespace wavtune::train
