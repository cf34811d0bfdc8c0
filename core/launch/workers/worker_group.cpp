#include "core/launch/workers/worker_group.h"

#include <csignal>

#include <fmt/format.h>
#include <unistd.h>

#include "core/base/stop_signal.h"
#include "core/launch/workers/coordinator.h"
#include "core/launch/workers/local_worker.h"
#include "core/launch/workers/sockets.h"
#include "core/launch/workers/watchdog.h"
#include "core/speech/audio/audio_address.h"

namespace wavtune::launch {
namespace {

/// The GPUs that a rank's worker sees: NCCL reaches a peer best if it is among them.
std::vector<std::string> gpusVisibleTo(int rank, const std::vector<platform::Device>& devices) {
    std::vector<std::string> uuids;
    for (const platform::Device& device : devices) {
        const auto seesIt = [&](const Coordinator& coordinator) {
            return std::ranges::count(coordinator.rankInfos()[rank].visibleGpus.gpus, device.uuid,
                                      &platform::Gpu::uuid) > 0;
        };
        if (device.isGpu() && (Coordinator::current() == nullptr || seesIt(*Coordinator::current()))) {
            uuids.push_back(device.uuid);
        }
    }
    return uuids;
}

WorkOrder orderFor(int rank, const std::vector<platform::Device>& devices, WorkerMode mode) {
    const int worldSize = static_cast<int>(devices.size());
    const std::vector<std::string> uuids = gpusVisibleTo(rank, devices);
    // By UUID, because CUDA and nvidia-smi may number the GPUs differently.
    WorkOrder order{.setup = {.mode = mode, .rank = rank, .worldSize = worldSize, .coreSharers = worldSize},
                    .device = devices[rank],
                    .environment = {{"CUDA_VISIBLE_DEVICES", fmt::format("{}", fmt::join(uuids, ","))}},
                    .address = kLoopback};
    if (order.device.isGpu()) {
        order.setup.gpu = static_cast<int>(std::ranges::find(uuids, order.device.uuid) - uuids.begin());
    }
    if (const Coordinator* coordinator = Coordinator::current()) {
        order.setup.coreSharers = coreSharersOf(coordinator->rankInfos()[rank], coordinator->rankInfos());
        order.setup.storeHost = coordinator->addressOfRank(0);
        order.address = coordinator->addressOfRank(rank);
    }
    return order;
}

/// One of each kind of thing that the workers read or write.
std::vector<std::string> pathsOf(const Job& job) {
    std::vector<std::string> paths = {job.weightsFolder, job.folder().root()};
    for (const std::vector<data::Clip>* clips : {&job.train, &job.eval}) {
        paths.push_back(clips->empty() ? "" : speech::fileBehind(clips->front().audio).string());
    }
    std::erase(paths, "");
    return paths;
}

class WorkerGroup {
public:
    WorkerGroup(const Job& job, WorkerMode mode, bool withoutPeerAccess)
        : devices_(job.devices),
          timeout_(job.options.number("ddp_timeout")),
          joinTimeout_(job.options.number("join_timeout")) {
        const bool carriesJob = mode == WorkerMode::RunJob;
        const FileDescriptor jobFile = memoryFileWith("");
        if (carriesJob) {
            writeJob(job, jobFile);
        }
        // Bound here and handed to rank 0, so that two runs cannot race for a port. A check makes a group
        // even of one rank, or it would not reach NCCL on a machine with one GPU.
        const FileDescriptor listener = devices_.size() > 1 || !carriesJob
                                            ? listenOn(orderFor(0, devices_, mode).address, 0)
                                            : FileDescriptor();
        for (int rank = 0; rank < std::ssize(devices_); ++rank) {
            WorkOrder order =
                orderFor(rank, devices_, carriesJob && job.usesPredictor ? WorkerMode::Predict : mode);
            order.setup.storePort = listener ? portOf(listener) : 0;
            order.setup.storeSocket = rank == 0 ? listener.get() : -1;
            if (withoutPeerAccess) {
                order.environment["NCCL_P2P_DISABLE"] = "1";
            }
            if (rank > 0 && Coordinator::current() != nullptr) {
                const std::string jobBytes = readAt(jobFile, 0, lseek(jobFile.get(), 0, SEEK_END));
                workers_.push_back(Coordinator::current()->start(order, jobBytes, pathsOf(job), timeout_));
            } else {
                workers_.push_back(std::make_unique<LocalWorker>(order, jobFile));
            }
        }
    }
    WorkerGroup(const WorkerGroup&) = delete;
    WorkerGroup& operator=(const WorkerGroup&) = delete;

    /// All at once, because each may take seconds to give back its memory.
    ~WorkerGroup() { signal(SIGKILL); }

    std::string watch(WorkerListener& listener) {
        Watchdog watchdog(devices_, timeout_, joinTimeout_, listener);
        SignalRelay signals;
        std::vector<RankState> states(workers_.size());
        for (AwakeClock clock;; std::this_thread::sleep_for(kWatchInterval)) {
            for (size_t rank = 0; rank < workers_.size(); ++rank) {
                states[rank] = workers_[rank]->poll();
                if (const std::optional<train::UsageEvent> usage = workers_[rank]->takeUsage()) {
                    listener.usage(*usage);
                }
            }
            if (watchdog.finished(states, clock.seconds())) {
                return states.front().exitMessage;
            }
            for (const int number : signals.take()) {
                if (number == kSaveSignal) {
                    // The ranks agree on it. Two that got it on either side of an agreement would save twice.
                    workers_.front()->signal(number);
                } else {
                    signal(number);
                }
            }
            listener.tick();
        }
    }

private:
    void signal(int number) const {
        for (const std::unique_ptr<RankProcess>& worker : workers_) {
            worker->signal(number);
        }
    }

    std::vector<platform::Device> devices_;
    double timeout_;
    double joinTimeout_;
    std::vector<std::unique_ptr<RankProcess>> workers_;
};

}  // namespace

std::string runWorkers(const Job& job, WorkerListener& listener, WorkerMode mode) {
    if (job.devices.size() < 2 || !job.devices.front().isGpu()) {
        return WorkerGroup(job, mode, /*withoutPeerAccess=*/false).watch(listener);
    }
    for (bool withoutPeerAccess = environmentValue("NCCL_P2P_DISABLE") == "1";; withoutPeerAccess = true) {
        try {
            return WorkerGroup(job, mode, withoutPeerAccess).watch(listener);
        } catch (const RankFailure& failure) {
            if (!failure.beforeJoining()) {
                throw;
            }
            if (withoutPeerAccess) {
                throw RankFailure(
                    failure.fault(),
                    fmt::format(
                        "NCCL_P2P_DISABLE=1 did not help; NCCL_DEBUG=INFO shows how far NCCL gets; {}",
                        kSlowStartRemedy),
                    /*beforeJoining=*/true);
            }
            throwIfStopped();
            listener.warning(fmt::format(
                "The GPUs cannot work together: {}. Trying once more with NCCL_P2P_DISABLE=1, which sends "
                "their traffic through the host. If that works, set it yourself to skip this wait.",
                failure.fault()));
        }
    }
}

}  // namespace wavtune::launch
