#include "model/training/worker.h"

#include <csignal>

#include <c10/util/Logging.h>

#include "core/base/activity.h"
#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/launch/workers/worker_link.h"
#include "model/distributed/collectives.h"
#include "model/doctor/checks.h"
#include "model/training/trainer.h"

namespace wavtune {
namespace {

const launch::WorkerLink* linkOfThisWorker = nullptr;

[[noreturn]] void failWith(const std::exception_ptr& error) {
    const launch::WorkerLink& link = *linkOfThisWorker;
    try {
        std::rethrow_exception(error);
    } catch (const c10::OutOfMemoryError&) {
        link.fail(
            "out of memory for the model's state; free the device, or give a --memory_limit so that more is "
            "sharded or offloaded",
            kExitFailure);
    } catch (const c10::Error& torchError) {
        link.fail(torchError.what_without_backtrace(), kExitFailure);
    } catch (const PeerLost& lost) {
        link.fail(lost.what(), launch::kExitPeerLost);
    } catch (const std::exception& other) {
        link.fail(other);
    }
}

/// c10d's own thread is often the first to meet a fault of the GPU, and lets the exception escape.
void reportEscapedException() {
    if (const std::exception_ptr error = std::current_exception()) {
        failWith(error);
    }
    std::abort();
}

/// Broken peer access shows here, as a hang or as a wrong sum, before any time goes into loading weights.
void joinRanks(std::optional<Collectives>& collectives, Backend& backend, const launch::WorkerSetup& setup) {
    const AwaitingPeers waiting;
    beginActivity("connecting to the other ranks");
    collectives.emplace(backend, setup);
    beginActivity("running the first all-reduce");
    if (setup.storePort != 0) {
        requireRightAllReduce(*collectives, backend.device());
    }
}

/// False if the ranks have stopped on request.
bool runMode(launch::WorkerMode mode, const launch::WorkerLink& link, Backend& backend,
             Collectives& collectives) {
    if (mode == launch::WorkerMode::RunJob) {
        beginActivity("reading the job");
        return carryOut(link.receiveJob(), backend, collectives);
    }
    const bool isThorough = mode == launch::WorkerMode::CheckCollectives;
    launch::CollectiveFindings findings = examineCollectives(collectives, backend.device(), isThorough);
    if (isThorough) {
        std::ranges::move(examineKernels(backend, collectives), std::back_inserter(findings.checks));
    }
    link.answer(findings);
    return true;
}

}  // namespace

int runWorker() {
    // LibTorch reads TORCH_CPP_LOG_LEVEL only here. In Python, `import torch` does this.
    c10::initLogging();
    const launch::WorkerSetup setup = launch::WorkerSetup::fromEnvironment();
    catchStopSignals();
    launch::WorkerLink link(setup);
    linkOfThisWorker = &link;
    std::set_terminate(reportEscapedException);
    // Outside the try block, so that a failure does not wait for their destructors.
    std::unique_ptr<Backend> backend;
    std::optional<Collectives> collectives;
    try {
        beginActivity("opening its device");
        backend = setup.gpu >= 0 ? openCudaBackend(setup.gpu) : openCpuBackend(setup.coreSharers);
        joinRanks(collectives, *backend, setup);
        link.reportJoined();
        const bool finished = runMode(setup.mode, link, *backend, *collectives);
        beginActivity("leaving the other ranks");
        collectives.reset();
        std::set_terminate(std::abort);
        return finished ? 0 : kExitSignalBase + (stopSignal() != 0 ? stopSignal() : SIGTERM);
    } catch (const std::exception&) {
        failWith(std::current_exception());
    }
}

}  // namespace wavtune
