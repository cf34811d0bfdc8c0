#include "core/base/programs.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/stop_signal.h"
#include "core/base/stopwatch.h"

namespace wavtune {
namespace {

std::vector<std::string> environmentWith(const EnvironmentChanges& changes) {
    std::vector<std::string> entries;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        if (!changes.contains(std::string(*entry, std::strcspn(*entry, "=")))) {
            entries.emplace_back(*entry);
        }
    }
    for (const auto& [name, value] : changes) {
        if (value) {
            entries.push_back(name + '=' + *value);
        }
    }
    return entries;
}

std::vector<char*> nullTerminatedList(std::vector<std::string>& words) {
    std::vector<char*> list(words.size() + 1);
    std::ranges::transform(words, list.begin(), [](std::string& word) { return word.data(); });
    return list;
}

}  // namespace

int startProgram(ProgramCall call, const FileDescriptor& output) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, call.errors >= 0 ? call.errors : output.get(), STDERR_FILENO);
    if (call.input >= 0) {
        posix_spawn_file_actions_adddup2(&files, call.input, STDIN_FILENO);
    } else {
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    }
    for (const int descriptor : call.descriptors) {
        posix_spawn_file_actions_adddup2(&files, descriptor, descriptor);  // This clears close-on-exec.
    }
    if (!call.folder.empty()) {
        posix_spawn_file_actions_addchdir_np(&files, call.folder.c_str());
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    const sigset_t deferred = caughtSignals();
    posix_spawnattr_setsigmask(&attributes, &deferred);
    posix_spawnattr_setflags(&attributes,
                             static_cast<short>((call.hasOwnSession ? POSIX_SPAWN_SETSID : 0) |
                                                (call.defersSignals ? POSIX_SPAWN_SETSIGMASK : 0)));
    std::vector<std::string> environment = environmentWith(call.environment);
    pid_t pid = 0;
    const int failure =
        posix_spawnp(&pid, call.command.front().c_str(), &files, &attributes,
                     nullTerminatedList(call.command).data(), nullTerminatedList(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (failure != 0) {
        throw std::system_error(failure, std::generic_category(), "cannot start " + call.command.front());
    }
    return pid;
}

ChildProcess::~ChildProcess() {
    // A process that is stuck in a driver or a file server cannot even be killed, and must not hold us.
    constexpr double kLongestDeathSeconds = 20;
    signal(SIGKILL);
    for (const Stopwatch waited; !status() && waited.seconds() < kLongestDeathSeconds;) {
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
}

void ChildProcess::signal(int number) const {
    if (!status_) {
        kill(pid_, number);
    }
}

const std::optional<int>& ChildProcess::status() {
    if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
        status_ = status;
    }
    return status_;
}

ProgramOutcome runProgram(const ProgramCall& call) {
    const FileDescriptor output = memoryFileWith("");
    ChildProcess child(call, output);
    while (!child.status()) {
        if (stopSignal() != 0) {
            child.signal(SIGTERM);
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    throwIfStopped();
    return {child.status() == 0,
            readAt(output, std::max<int64_t>(0, lseek(output.get(), 0, SEEK_END) - kMiB), kMiB)};
}

std::string lastLineOf(const FileDescriptor& output, int64_t start) {
    constexpr int64_t kTailBytes = int64_t{16} * 1024;
    struct stat info {};
    if (fstat(output.get(), &info) != 0 || info.st_size <= start) {
        return {};
    }
    return lastLineOf(readAt(output, std::max(start, info.st_size - kTailBytes), kTailBytes));
}

std::string lastLineOf(std::string text) {
    text.erase(text.find_last_not_of("\r\n ") + 1);
    return text.substr(text.find_last_of("\r\n") + 1);
}

}  // namespace wavtune
