#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/base/programs.h"

namespace wavtune {

/// A process that dies with its parent, and is killed and reaped with this object.
class ChildProcess {
public:
    /// The child inherits `descriptors`, and starts with the stop signals blocked, so that a stop cannot kill
    /// it before it is ready for one.
    ChildProcess(const fs::path& program, const EnvironmentChanges& changes,
                 const std::vector<int>& descriptors);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    int pid() const { return pid_; }
    void signal(int number) const;

    /// Its wait(2) status, once it has ended. Does not block.
    std::optional<int> status();

private:
    int pid_ = 0;
    std::optional<int> status_;
};

}  // namespace wavtune
