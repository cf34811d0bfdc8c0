#include "core/base/child_process.h"

#include <csignal>
#include <system_error>
#include <thread>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/stop_signal.h"
#include "core/base/stopwatch.h"

namespace wavtune {
namespace {

constexpr int kExitCannotExecute = 127;

}  // namespace

ChildProcess::ChildProcess(const fs::path& program, const EnvironmentChanges& changes,
                           const std::vector<int>& descriptors) {
    if (access(program.c_str(), X_OK) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start " + program.string());
    }
    std::vector<std::string> environment = environmentWith(changes);
    const std::vector<char*> entries = nullTerminatedList(environment);
    sigset_t stops;
    sigemptyset(&stops);
    for (const int stop : kStopSignals) {
        sigaddset(&stops, stop);
    }
    sigaddset(&stops, kSaveSignal);
    sigset_t previous;
    pthread_sigmask(SIG_BLOCK, &stops, &previous);

    // The child inherits these. Ctrl-C also ends the `tee` that reads our output, a rank may write to a dead
    // peer, and a file may meet its size limit; each must be an error, and not kill the writer.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);

    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (const int descriptor : descriptors) {
            fcntl(descriptor, F_SETFD, 0);
        }
        // Standard output is for results, and libraries such as NCCL log to it.
        dup2(STDERR_FILENO, STDOUT_FILENO);
        if (getppid() == parent) {
            execle(program.c_str(), program.c_str(), nullptr, entries.data());
        }
        _exit(kExitCannotExecute);
    }
    const int failure = errno;
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    if (pid_ < 0) {
        throw std::system_error(failure, std::generic_category(), "cannot start " + program.string());
    }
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

std::optional<int> ChildProcess::status() {
    if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
        status_ = status;
    }
    return status_;
}

}  // namespace wavtune
