#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "core/base/files.h"

namespace wavtune {

/// A `wavtune` started in a session of its own, so that it outlives the window. What it prints goes to a
/// log file in the cache folder.
class RunProcess {
public:
    /// Throws InputError if the program cannot be started.
    RunProcess(const fs::path& program, std::vector<std::string> arguments);

    int pid() const { return pid_; }
    bool isAlive() const { return *isAlive_; }
    /// Unix seconds; every event of this process is later.
    double launchTime() const { return launchTime_; }
    const fs::path& log() const { return log_; }
    std::string lastLogLine() const;

private:
    double launchTime_;
    fs::path log_;
    int pid_ = 0;
    std::shared_ptr<std::atomic<bool>> isAlive_ = std::make_shared<std::atomic<bool>>(true);
};

}  // namespace wavtune
