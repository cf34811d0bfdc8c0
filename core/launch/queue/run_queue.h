#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/config/options.h"
#include "core/train/run/run_process.h"

namespace wavtune::launch {

/// A run that has not begun. It leaves the queue when it has; if it cannot, it stays, with the cause.
struct QueuedRun {
    int64_t id = 0;
    Json settings = Json::object();  ///< the options that are not at their defaults
    /// Those of the variables that steer a run that were set where it was queued.
    std::map<std::string, std::string> variables;
    std::string directory;    ///< where it was queued; a model that did not exist yet is relative to it
    int64_t deviceCount = 0;  ///< a trial takes so many of those that `devices` names; 0: as that option says
    train::RunProcess process;  ///< once it is started
    std::string failure;

    /// With this process's folder and variables. Throws InputError for options that cannot wait in a file.
    static QueuedRun of(const config::Options& options);

    bool goesToSlurm() const { return settings.contains("slurm_minutes"); }
    bool isWaiting() const { return process.isNone() && failure.empty(); }
    std::string setting(std::string_view name) const;
    config::Options options() const;
    /// Turns the runner's environment into the one in which the run was queued.
    EnvironmentChanges environment() const;

    static void fields(auto& self, auto visit) {
        visit("id", self.id);
        visit("settings", self.settings);
        visit("variables", self.variables);
        visit("directory", self.directory);
        visit("device_count", self.deviceCount);
        visit("process", self.process);
        visit("failure", self.failure);
    }
};

/// One user's queue on one machine.
struct RunQueue {
    std::vector<QueuedRun> runs;
    std::set<std::string> sweeps;  ///< the folders of those that the runner steers
    train::RunProcess runner;
    int64_t lastId = 0;

    bool hasWork() const;
    /// Runs are waiting and nothing will start them, as after a reboot.
    bool isHalted() const { return hasWork() && !runner.isAlive(); }

    static void fields(auto& self, auto visit) {
        visit("runs", self.runs);
        visit("sweeps", self.sweeps);
        visit("runner", self.runner);
        visit("last_id", self.lastId);
    }
};

RunQueue readQueue();

/// Throws InputError for an unknown id.
std::vector<QueuedRun>::iterator requireQueued(RunQueue& queue, int64_t id);

/// Holds the queue's lock, so that no other process changes it meanwhile.
void changeQueue(const std::function<void(RunQueue&)>& change);

/// Adds a run at the end, and starts `trainer queue run` unless that is going. Returns the run's id. Throws
/// InputError for a folder or devices that the run could not use.
int64_t enqueueRun(const fs::path& trainer, const config::Options& options);

/// The same, under the queue's lock, and with no check of the folder.
int64_t addToQueue(RunQueue& queue, const fs::path& trainer, QueuedRun run);

/// Starts the runner again if the queue has halted.
void wakeQueue(const fs::path& trainer);

/// A run that has been started and is still checking its inputs is stopped. Throws InputError for an unknown
/// id.
void removeFromQueue(int64_t id);

void moveToFrontOfQueue(int64_t id);

}  // namespace wavtune::launch
