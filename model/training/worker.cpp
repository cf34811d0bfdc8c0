#include "model/training/worker.h"

#include <csignal>

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "model/distributed/collectives.h"
#include "model/training/trainer.h"

namespace wavtune {
namespace {

std::string oneLineCauseOf(const std::exception& error) {
    if (dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr) {
        return "out of memory; lower --pass_seconds or --max_duration_in_seconds, or add "
               "--gradient_checkpointing";
    }
    const auto* torchError = dynamic_cast<const c10::Error*>(&error);
    if (torchError == nullptr) {
        return error.what();
    }
    const std::string message = torchError->what_without_backtrace();
    return message.substr(0, message.find('\n'));
}

/// Without destructors: a process group would wait for ranks that will never come.
[[noreturn]] void leaveAtOnce(const WorkerSetup& setup, const std::exception& error) {
    writeAll(FileDescriptor(setup.failureFile), oneLineCauseOf(error), "the cause of a failure");
    _exit(dynamic_cast<const PeerLost*>(&error) != nullptr ? kExitPeerLost : exitStatusOf(error));
}

Job receiveJob(const WorkerSetup& setup) {
    const FileDescriptor file(setup.jobFile);
    return decodeJob(readAt(file, 0, lseek(file.get(), 0, SEEK_END)));
}

}  // namespace

int runWorker() {
    const WorkerSetup setup = WorkerSetup::fromEnvironment();
    catchStopSignals();
    std::unique_ptr<Backend> backend;
    std::optional<Collectives> collectives;
    try {
        const Job job = receiveJob(setup);
        backend = job.devices.at(setup.rank).isGpu() ? openCudaBackend(setup.localRank)
                                                     : openCpuBackend(setup.ranks);
        collectives.emplace(*backend, setup, std::chrono::seconds(job.options.integer("ddp_timeout")));
        if (carryOut(job, *backend, *collectives)) {
            return 0;
        }
        return kExitSignalBase + (stopSignal() != 0 ? stopSignal() : SIGTERM);
    } catch (const std::exception& error) {
        leaveAtOnce(setup, error);
    }
}

}  // namespace wavtune
