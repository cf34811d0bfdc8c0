#include "core/run/run_process.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>
#include <fstream>
#include <iterator>
#include <sstream>
#include <thread>

#include <fcntl.h>
#include <fmt/chrono.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/run/event_log.h"

namespace wavtune {
namespace {

constexpr int64_t kLogTailBytes = int64_t{16} * 1024;

std::string firstLineOf(const std::string& file) {
    std::ifstream stream(file);
    std::string line;
    std::getline(stream, line);
    return line;
}

/// The boot and the clock tick at which a process began; empty once it has ended.
std::string birthOf(int pid) {
    constexpr size_t kStartTimeField = 19;  // counted from the state, which follows the name; see proc(5)
    static const std::string kBoot = firstLineOf("/proc/sys/kernel/random/boot_id");
    const std::string stat = firstLineOf(fmt::format("/proc/{}/stat", pid));
    std::istringstream afterName(stat.substr(stat.rfind(')') + 1));
    const std::vector<std::string> fields(std::istream_iterator<std::string>(afterName), {});
    const bool lives = fields.size() > kStartTimeField && fields[0] != "Z" && fields[0] != "X";
    return lives ? kBoot + '/' + fields[kStartTimeField] : "";
}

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

int spawnInOwnSession(std::vector<std::string> command, std::vector<std::string> environment,
                      const FileDescriptor& output) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, output.get(), STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    pid_t pid = 0;
    const int failure =
        posix_spawn(&pid, command.front().c_str(), &files, &attributes, nullTerminatedList(command).data(),
                    nullTerminatedList(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (failure != 0) {
        throw InputError("cannot start {}: {}; it belongs in the same folder as the window's program",
                         command.front(), std::strerror(failure));
    }
    return pid;
}

}  // namespace

RunProcess::RunProcess(const fs::path& program, std::vector<std::string> arguments,
                       const EnvironmentChanges& environment)
    : launchTime_(eventTimeNow()), log_(freshLaunchFile(".log")) {
    arguments.insert(arguments.begin(), program);
    pid_ = spawnInOwnSession(std::move(arguments), environmentWith(environment),
                             openFile(log_, O_WRONLY | O_CREAT | O_APPEND));
    birth_ = birthOf(pid_);
    // Detached, so that the child is reaped even after the window has turned to another run.
    std::thread([pid = pid_] {
        while (waitpid(pid, nullptr, 0) < 0 && errno == EINTR) {
        }
    }).detach();
}

RunProcess RunProcess::current() {
    RunProcess self;
    self.pid_ = getpid();
    self.birth_ = birthOf(self.pid_);
    self.launchTime_ = eventTimeNow();
    std::error_code unreadable;
    if (const fs::path output = fs::read_symlink("/proc/self/fd/2", unreadable);
        fs::is_regular_file(output, unreadable)) {
        self.log_ = output;
    }
    return self;
}

bool RunProcess::isAlive() const {
    return pid_ > 0 && !birth_.empty() && birthOf(pid_) == birth_;
}

bool RunProcess::signal(int number) const {
    return isAlive() && kill(pid_, number) == 0;
}

std::string RunProcess::lastLogLine() const {
    const FileDescriptor file(open(log_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    const int64_t size = file ? lseek(file.get(), 0, SEEK_END) : 0;
    if (size <= 0) {
        return {};
    }
    std::string tail = readAt(file, std::max<int64_t>(0, size - kLogTailBytes), kLogTailBytes);
    tail.erase(tail.find_last_not_of("\r\n ") + 1);
    return tail.substr(tail.find_last_of("\r\n") + 1);
}

std::string RunProcess::failure() const {
    constexpr std::string_view kPrefix = "error: ";
    const std::string line = lastLogLine();
    return line.starts_with(kPrefix) ? line.substr(kPrefix.size()) : "";
}

fs::path freshLaunchFile(std::string_view extension) {
    static std::atomic<int> count = 0;
    const fs::path folder = fs::absolute(cacheFolder() / "logs");
    std::error_code reportedOnOpening;
    fs::create_directories(folder, reportedOnOpening);
    return folder / fmt::format("{:%Y%m%d-%H%M%S}-{}-{}{}", fmt::localtime(std::time(nullptr)), getpid(),
                                ++count, extension);
}

}  // namespace wavtune
