#pragma once

#include <csignal>

#include "core/base/programs.h"

// Slurm, through its own commands.
namespace wavtune::platform {

/// A job gets it some minutes before its time limit. To a run it means: save, and stop.
inline constexpr int kTimeIsUpSignal = SIGHUP;

struct SlurmRequest {
    int64_t minutes = 0;
    int64_t gpus = 0;
    int64_t cpus = 1;

    // Empty for the cluster's default.
    std::string partition;
    std::string account;
    std::string memory;
};

bool hasSlurm();

/// Returns the job's id. It runs `command` with our environment, and appends to `log`. Throws InputError with
/// Slurm's reason.
std::string submitSlurmJob(const SlurmRequest& request, const std::vector<std::string>& command,
                           const EnvironmentChanges& environment, const fs::path& log);

/// Whether one of this user's jobs, submitted `age` seconds ago, waits or runs. The answer may be a few
/// seconds old. While the controller does not answer, every job counts as alive.
bool isSlurmJobAlive(const std::string& job, double age);

/// SIGTERM also cancels a job that waits.
bool signalSlurmJob(const std::string& job, int signal);

/// Puts the job that this process runs in back into the queue, which ends the process.
[[noreturn]] void requeueOwnSlurmJob();

}  // namespace wavtune::platform
