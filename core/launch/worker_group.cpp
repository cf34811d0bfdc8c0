#include "core/launch/worker_group.h"

#include <csignal>
#include <cstring>
#include <deque>
#include <thread>

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/launch/child_process.h"
#include "core/launch/worker_setup.h"

namespace wavtune {
namespace {

constexpr std::chrono::milliseconds kWatchInterval(50);
/// How long a rank that lost its peer waits to be outranked by the failure that caused it.
constexpr std::chrono::seconds kBlameDelay(3);
constexpr int64_t kMaxFailureBytes = 2000;

FileDescriptor checkedDescriptor(int descriptor, const char* purpose) {
    if (descriptor < 0) {
        throw std::system_error(errno, std::generic_category(), purpose);
    }
    return FileDescriptor(descriptor);
}

FileDescriptor memoryFile() {
    return checkedDescriptor(memfd_create("wavtune", MFD_CLOEXEC), "cannot create a file in memory");
}

/// Bound here and handed to rank 0: two runs cannot race for a port, and nothing listens beyond loopback.
std::pair<FileDescriptor, int> listenOnLoopback() {
    FileDescriptor listener =
        checkedDescriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot open a socket");
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener.get(), generic, size) != 0 || listen(listener.get(), SOMAXCONN) != 0 ||
        getsockname(listener.get(), generic, &size) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot listen on loopback");
    }
    return {std::move(listener), ntohs(address.sin_port)};
}

std::vector<std::string> deviceEnvironment(const std::vector<Device>& devices) {
    std::vector<std::string> uuids(devices.size());
    std::ranges::transform(devices, uuids.begin(), &Device::uuid);
    // By UUID, because CUDA and nvidia-smi may number the cards differently. Rank N takes the Nth.
    std::vector<std::string> entries = {devices.front().isGpu()
                                            ? fmt::format("CUDA_VISIBLE_DEVICES={}", fmt::join(uuids, ","))
                                            : "CUDA_VISIBLE_DEVICES=",
                                        "NCCL_SOCKET_IFNAME=lo",
                                        // A time-out then throws in the rank that waited. Otherwise c10d
                                        // aborts that rank, and it gets the blame.
                                        "TORCH_NCCL_BLOCKING_WAIT=1"};
    // c10d would print a stack trace for each rank that loses a peer, and bury the one line with the cause.
    if (environmentValue("TORCH_CPP_LOG_LEVEL").empty()) {
        entries.emplace_back("TORCH_CPP_LOG_LEVEL=FATAL");
    }
    return entries;
}

class WorkerGroup {
public:
    explicit WorkerGroup(const Job& job) : devices_(job.devices) {
        const FileDescriptor jobFile = memoryFile();
        writeAll(jobFile, encodeJob(job), "the job");
        const int ranks = static_cast<int>(devices_.size());
        const auto [listener, port] = ranks > 1 ? listenOnLoopback() : std::pair(FileDescriptor(), 0);
        for (int rank = 0; rank < ranks; ++rank) {
            const WorkerSetup setup{.rank = rank,
                                    .localRank = rank,
                                    .ranks = ranks,
                                    .storePort = port,
                                    .storeSocket = rank == 0 ? listener.get() : -1,
                                    .jobFile = jobFile.get(),
                                    .failureFile = failureFiles_.emplace_back(memoryFile()).get()};
            std::vector<std::string> environment = deviceEnvironment(devices_);
            std::ranges::copy(setup.toEnvironment(), std::back_inserter(environment));
            workers_.emplace_back(siblingProgram("wavtune-worker"), std::move(environment),
                                  std::vector{setup.storeSocket, setup.jobFile, setup.failureFile});
        }
    }

    void signal(int number) const {
        for (const ChildProcess& worker : workers_) {
            worker.signal(number);
        }
    }

    /// False while they work; true once all have finished. Throws if they have stopped or one has failed.
    bool finished() {
        bool running = false;
        int stopStatus = 0;
        std::optional<size_t> bystander;
        for (size_t rank = 0; rank < workers_.size(); ++rank) {
            const std::optional<int> status = workers_[rank].status();
            if (!status) {
                running = true;
            } else if (WIFSIGNALED(*status)) {
                throwKilled(rank, WTERMSIG(*status));
            } else if (const int code = WEXITSTATUS(*status); code == kExitPeerLost) {
                bystander = rank;
            } else if (code > kExitSignalBase) {
                stopStatus = code;
            } else if (code != 0) {
                throwFailure(rank, code);
            }
        }
        if (bystander) {
            blameAt_ = std::min(blameAt_, std::chrono::steady_clock::now() + kBlameDelay);
            if (!running || std::chrono::steady_clock::now() > blameAt_) {
                throwSilentRanks(*bystander);
            }
        }
        if (!running && stopStatus != 0) {
            throw Stopped(stopSignal() != 0 ? stopSignal() : stopStatus - kExitSignalBase);
        }
        return !running;
    }

private:
    std::string nameOf(size_t rank) const { return fmt::format("rank {} ({})", rank, devices_[rank].label); }
    std::string causeOf(size_t rank) const { return readAt(failureFiles_[rank], 0, kMaxFailureBytes); }

    [[noreturn]] void throwKilled(size_t rank, int number) const {
        throw std::runtime_error(
            fmt::format("{} was ended by signal {} ({}){}; go on with --resume_from_checkpoint true",
                        nameOf(rank), number, strsignal(number),
                        number == SIGKILL ? ", which the system also sends when memory runs out" : ""));
    }

    [[noreturn]] void throwFailure(size_t rank, int code) const {
        const std::string cause = causeOf(rank);
        if (code == kExitBadInput && !cause.empty()) {
            throw InputError("{}", cause);
        }
        throw std::runtime_error(fmt::format("{} failed: {}", nameOf(rank),
                                             cause.empty() ? fmt::format("exit status {}", code) : cause));
    }

    /// Ranks that are still there after the others gave up waiting are the ones that hung.
    [[noreturn]] void throwSilentRanks(size_t bystander) {
        std::vector<std::string> silent;
        for (size_t rank = 0; rank < workers_.size(); ++rank) {
            if (!workers_[rank].status()) {
                silent.push_back(nameOf(rank));
            }
        }
        const std::string fault =
            silent.empty()
                ? fmt::format("the ranks cannot reach each other ({:.200})", causeOf(bystander))
                : fmt::format("{} did not answer within --ddp_timeout", fmt::join(silent, " and "));
        throw std::runtime_error(fault + (devices_.front().isGpu() ? "; try NCCL_P2P_DISABLE=1" : ""));
    }

    std::vector<Device> devices_;
    std::vector<FileDescriptor> failureFiles_;
    std::deque<ChildProcess> workers_;
    std::chrono::steady_clock::time_point blameAt_ = std::chrono::steady_clock::time_point::max();
};

}  // namespace

void runWorkers(const Job& job, const std::function<void()>& tick) {
    // Inherited by the workers. Ctrl-C also ends the `tee` that reads our output, and a rank may write to a
    // dead peer; neither may kill the writer.
    std::signal(SIGPIPE, SIG_IGN);
    WorkerGroup workers(job);
    bool stopping = false;
    while (!workers.finished()) {
        if (stopIsUrgent()) {
            throw Stopped(stopSignal());
        }
        if (stopSignal() != 0 && !std::exchange(stopping, true)) {
            workers.signal(stopSignal());
        }
        if (takeSaveRequest()) {
            workers.signal(kSaveSignal);
        }
        tick();
        std::this_thread::sleep_for(kWatchInterval);
    }
}

}  // namespace wavtune
