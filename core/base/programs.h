#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/files.h"

namespace wavtune {

/// Variables to set; one without a value is removed.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

/// A program to start. No shell is involved, so nothing needs quoting.
struct ProgramCall {
    std::vector<std::string> command;  ///< a program without a folder is looked for in the PATH
    EnvironmentChanges environment;
    fs::path folder;  ///< to work in; empty for ours
    bool hasOwnSession = false;
    int input = -1;                ///< a descriptor; by default it has none
    int errors = -1;               ///< a descriptor; by default they go with its output
    std::vector<int> descriptors;  ///< ours that it inherits, under the same numbers
    /// It starts with the stop and save signals blocked, so that they cannot kill it before it catches them.
    bool defersSignals = false;
};

/// Returns its process id, or throws std::system_error.
int startProgram(ProgramCall call, const FileDescriptor& output);

/// A started program that is killed and reaped with this object.
class ChildProcess {
public:
    ChildProcess(const ProgramCall& call, const FileDescriptor& output) : pid_(startProgram(call, output)) {}
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    int pid() const { return pid_; }
    void signal(int number) const;

    /// Its wait(2) status, once it has ended. Does not block.
    const std::optional<int>& status();

private:
    int pid_;
    std::optional<int> status_;
};

struct ProgramOutcome {
    bool succeeded = false;
    std::string output;  ///< its last MiB
};

/// Waits for its end. A stop signal ends it, and throws Stopped.
ProgramOutcome runProgram(const ProgramCall& call);

/// The last line that is not empty.
std::string lastLineOf(std::string text);
/// The same for a file, ignoring its first `start` bytes. It leaves the file's offset alone.
std::string lastLineOf(const FileDescriptor& output, int64_t start = 0);

}  // namespace wavtune
