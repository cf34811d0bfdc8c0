#include "core/launch/workers/local_worker.h"

#include <array>

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/launch/workers/sockets.h"
#include "core/platform/libtorch/libtorch.h"

namespace wavtune::launch {
namespace {

constexpr int64_t kMaxExitMessageBytes = 16'000;

EnvironmentChanges workerEnvironment(const WorkOrder& order) {
    EnvironmentChanges entries = order.setup.mode == WorkerMode::Predict
                                     ? EnvironmentChanges()
                                     : platform::requireLibTorch(order.device.isGpu()).environment();
    entries.insert(order.environment.begin(), order.environment.end());
    order.setup.addTo(entries);
    entries["RANK"] = std::to_string(order.setup.rank);
    const auto unlessSet = [&entries](const char* name, const std::string& value) {
        if (environmentValue(name).empty()) {
            entries[name] = value;
        }
    };
    for (const char* name : {"GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"}) {
        if (isLoopback(order.address)) {
            entries[name] = "lo";
        } else {
            unlessSet(name, interfaceWith(order.address));
        }
    }
    // c10d would print a stack trace for each rank that loses a peer, and bury the one line with the cause.
    unlessSet("TORCH_CPP_LOG_LEVEL", "FATAL");
    // oneDNN and ATen each keep the code for 1,024 shapes, at megabytes apiece, and few micro-batches share
    // one.
    unlessSet("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32");
    unlessSet("LRU_CACHE_CAPACITY", "32");
    // An idle OpenMP thread spins for milliseconds by default. On a busy machine it then holds the very core
    // that the thread it waits for needs.
    if (environmentValue("OMP_WAIT_POLICY").empty()) {
        unlessSet("GOMP_SPINCOUNT", "1000");
    }
    return entries;
}

}  // namespace

std::vector<int> SignalRelay::take() {
    if (stopIsUrgent()) {
        throw Stopped(stopSignal());
    }
    std::vector<int> signals;
    if (stopSignal() != 0 && !std::exchange(stopping_, true)) {
        signals.push_back(stopSignal());
    }
    if (takeSaveRequest()) {
        signals.push_back(kSaveSignal);
    }
    return signals;
}

LocalWorker::LocalWorker(const WorkOrder& order, const FileDescriptor& jobFile)
    : rank_(order.setup.rank), exitMessageFile_(memoryFileWith("")) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot open a socket");
    }
    heartbeats_.emplace(FileDescriptor(ends[0]));
    const FileDescriptor workersEnd(ends[1]);
    WorkOrder filled = order;
    WorkerSetup& setup = filled.setup;
    setup.jobFile = jobFile.get();
    setup.heartbeatSocket = workersEnd.get();
    setup.exitMessageFile = exitMessageFile_.get();
    setup.parent = getpid();
    // The worker inherits these. Ctrl-C also ends the `tee` that reads our output, a rank may write to a dead
    // peer, and a file may meet its size limit; each must be an error, and not kill the writer.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    ProgramCall call{
        .command = {siblingProgram(setup.mode == WorkerMode::Predict ? "wavtune-predictor"
                                                                     : "wavtune-worker")},
        .environment = workerEnvironment(filled),
        .descriptors = {setup.storeSocket, setup.jobFile, setup.heartbeatSocket, setup.exitMessageFile},
        .defersSignals = true};
    std::erase(call.descriptors, -1);
    // Standard output is for results, and libraries such as NCCL log to it.
    process_.emplace(call, FileDescriptor(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)));
    meter_.emplace(order.device, process_->pid(),
                   static_cast<double>(allowedCores().size()) / setup.coreSharers);
}

RankState LocalWorker::poll() {
    // The status comes first, so that an ended worker's last heartbeat is among those read.
    const std::optional<int> status = process_->status();
    while (const std::optional<Channel::Message> heartbeat = heartbeats_->receive()) {
        state_ = heartbeat->content.get<RankState>();
    }
    // Loading Torch and CUDA from a slow disk takes long and cannot report, but it does page memory in.
    if (!status && !state_.joined && !state_.activity.awaitsPeers) {
        startupFaults_ = std::max(startupFaults_, platform::processUsage(process_->pid()).pageFaults);
    }
    RankState state = state_;
    state.heartbeats += startupFaults_;
    state.activity.beats += startupFaults_;
    state.status = status;
    state.exitMessage = status ? readAt(exitMessageFile_, 0, kMaxExitMessageBytes) : "";
    return state;
}

std::optional<train::UsageEvent> LocalWorker::takeUsage() {
    const std::optional<platform::DeviceUsage> usage = meter_->take();
    if (!usage || process_->status()) {
        return std::nullopt;
    }
    return train::UsageEvent{rank_, usage->own, usage->others, usage->limit, usage->load};
}

}  // namespace wavtune::launch
