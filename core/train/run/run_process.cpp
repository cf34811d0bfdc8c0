#include "core/train/run/run_process.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <thread>

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/platform/devices/usage.h"
#include "core/train/run/event_log.h"

namespace wavtune::train {
namespace {

std::string& ownLaunchEvents() {
    static std::string file = environmentValue(kLaunchEventsVariable);
    return file;
}

}  // namespace

std::string birthOf(int pid) {
    const std::optional<int64_t> tick = platform::processUsage(pid).startTick;
    return tick ? fmt::format("{}/{}", platform::bootId(), *tick) : "";
}

void recordLaunchEvent(const Event& event) {
    try {
        if (!ownLaunchEvents().empty()) {
            EventWriter(ownLaunchEvents()).write(event);
        }
    } catch (const std::runtime_error&) {
        // The message is printed too.
    }
}

RunProcess::RunProcess(const fs::path& program, std::vector<std::string> arguments,
                       EnvironmentChanges environment)
    : launchTime_(eventTimeNow()), log_(freshLaunchFile(".log")), events_(freshLaunchFile(".jsonl")) {
    environment[kLaunchEventsVariable] = events_;
    arguments.insert(arguments.begin(), program);
    const FileDescriptor output = openFile(log_, O_WRONLY | O_CREAT | O_APPEND);
    try {
        pid_ = startProgram(
            {.command = std::move(arguments), .environment = environment, .hasOwnSession = true}, output);
    } catch (const std::system_error& error) {
        throw InputError("{}; it belongs in the same folder as the window's program", error.what());
    }
    birth_ = birthOf(pid_);
    // Detached, so that the child is reaped even after the window has turned to another run.
    std::thread([pid = pid_] {
        while (waitpid(pid, nullptr, 0) < 0 && errno == EINTR) {
        }
    }).detach();
}

RunProcess::RunProcess(const platform::SlurmRequest& request, const fs::path& program,
                       std::vector<std::string> arguments, EnvironmentChanges environment)
    : launchTime_(eventTimeNow()), log_(freshLaunchFile(".log")), events_(freshLaunchFile(".jsonl")) {
    environment[kLaunchEventsVariable] = events_;
    arguments.insert(arguments.begin(), program);
    job_ = platform::submitSlurmJob(request, arguments, environment, log_);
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
        self.logStart_ = std::max<int64_t>(0, static_cast<int64_t>(fs::file_size(output, unreadable)));
        if (ownLaunchEvents().empty()) {
            ownLaunchEvents() = freshLaunchFile(".jsonl");
        }
    }
    self.events_ = ownLaunchEvents();
    return self;
}

bool RunProcess::isAlive() const {
    if (!job_.empty()) {
        return platform::isSlurmJobAlive(job_, eventTimeNow() - launchTime_);
    }
    return pid_ > 0 && !birth_.empty() && birthOf(pid_) == birth_;
}

bool RunProcess::signal(int number) const {
    return isAlive() && (job_.empty() ? kill(pid_, number) == 0 : platform::signalSlurmJob(job_, number));
}

std::string RunProcess::lastLogLine() const {
    return lastLineOf(FileDescriptor(open(log_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)), logStart_);
}

std::string RunProcess::failure() const {
    for (const TimedEvent& timed : EventReader(events_).poll()) {
        if (const auto* error = std::get_if<ErrorEvent>(&timed.event)) {
            return printable(error->message);
        }
    }
    return {};
}

fs::path freshLaunchFile(std::string_view extension) {
    static std::atomic<int> count = 0;
    const fs::path folder = fs::absolute(cacheFolder() / "logs");
    std::error_code reportedOnOpening;
    fs::create_directories(folder, reportedOnOpening);
    return folder / fmt::format("{:%Y%m%d-%H%M%S}-{}-{}{}", fmt::localtime(std::time(nullptr)), getpid(),
                                ++count, extension);
}

}  // namespace wavtune::train
