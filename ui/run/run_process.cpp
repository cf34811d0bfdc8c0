#include "ui/run/run_process.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <thread>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <QDateTime>

#include "core/base/error.h"

namespace wavtune {
namespace {

constexpr int64_t kLogTailBytes = int64_t{16} * 1024;

fs::path freshLogFile() {
    const fs::path folder = cacheFolder() / "logs";
    std::error_code reportedOnOpening;
    fs::create_directories(folder, reportedOnOpening);
    const QString now = QDateTime::currentDateTime().toString("yyyyMMdd-hhmmss-zzz");
    return folder / fmt::format("{}-{}.log", now.toStdString(), getpid());
}

/// QProcess cannot tell when a detached child ends, and a run may end before it has touched its folder.
int spawnInOwnSession(std::vector<std::string> command, const FileDescriptor& output) {
    std::vector<char*> argv;
    argv.reserve(command.size() + 1);
    for (std::string& word : command) {
        argv.push_back(word.data());
    }
    argv.push_back(nullptr);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, output.get(), STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    pid_t pid = 0;
    const int failure = posix_spawn(&pid, argv.front(), &files, &attributes, argv.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (failure != 0) {
        throw InputError("cannot start {}: {}; it belongs in the same folder as the window's program",
                         command.front(), std::strerror(failure));
    }
    return pid;
}

}  // namespace

RunProcess::RunProcess(const fs::path& program, std::vector<std::string> arguments)
    : launchTime_(std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count()),
      log_(freshLogFile()) {
    arguments.insert(arguments.begin(), program);
    pid_ = spawnInOwnSession(std::move(arguments), openFile(log_, O_WRONLY | O_CREAT | O_APPEND));
    // Detached, so that the child is reaped even after the window has turned to another run.
    std::thread([pid = pid_, isAlive = isAlive_] {
        while (waitpid(pid, nullptr, 0) < 0 && errno == EINTR) {
        }
        *isAlive = false;
    }).detach();
}

std::string RunProcess::lastLogLine() const {
    const FileDescriptor file(open(log_.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) {
        return {};
    }
    const int64_t size = lseek(file.get(), 0, SEEK_END);
    std::string tail = readAt(file, std::max<int64_t>(0, size - kLogTailBytes), kLogTailBytes);
    tail.erase(tail.find_last_not_of("\r\n ") + 1);
    return tail.substr(tail.find_last_of("\r\n") + 1);
}

}  // namespace wavtune
