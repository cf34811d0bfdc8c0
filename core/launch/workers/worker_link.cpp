#include "core/launch/workers/worker_link.h"

#include <csignal>

#include <sys/prctl.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/launch/workers/rank_process.h"

namespace wavtune::launch {
namespace {

constexpr std::chrono::milliseconds kHeartbeatInterval(100);

struct DeviceFault {
    int exitStatus;
    std::string_view remedy;
};

/// Of an error that leaves a GPU unusable; empty for any other. These are known by their text, because CUDA
/// reports them at whatever call comes next, and c10d passes them on under types of its own.
std::optional<DeviceFault> deviceFaultOf(std::string_view message) {
    const auto says = [message](auto... parts) {
        return ((message.find(parts) != std::string_view::npos) || ...);
    };
    constexpr std::string_view kCheckTheGpu =
        "the GPU may have failed; see nvidia-smi and dmesg, or resume without it";
    // Outside the tensors' allocator, so the update cannot be done again. ATen's kernels would need even
    // more.
    if (says("CUDA error: out of memory", "'out of memory'", "ALLOC_FAILED")) {
        return DeviceFault{kExitFailure,
                           "free the GPU or pinned host memory, or give a lower --memory_limit"};
    }
    if (says("device-side assert", "illegal memory access", "misaligned address", "illegal instruction")) {
        return DeviceFault{
            kExitKernelFault,
            "this is not a lack of memory; with CUDA_LAUNCH_BLOCKING=1 the block named is the exact one"};
    }
    if (says("uncorrectable", "busy or unavailable", "GPU is lost")) {
        return DeviceFault{kExitFailure, kCheckTheGpu};
    }
    if (says("unspecified launch failure", "launch timed out", "CUDA error: unknown error")) {
        return DeviceFault{kExitKernelFault, kCheckTheGpu};
    }
    // Once a kernel has broken the context, cuBLAS and cuDNN fail with codes of their own.
    if (says("CUDA error", "CUDA driver error", "Cuda failure", "cuDNN error")) {
        return DeviceFault{kExitKernelFault, "`wavtune doctor --self_test` checks the GPUs"};
    }
    return std::nullopt;
}

}  // namespace

ExitMessage exitMessageFor(std::string_view message, int exitStatus, const std::string& activity) {
    const std::string_view line = message.substr(0, message.find('\n'));
    if (exitStatus == kExitBadInput) {
        return {exitStatus, std::string(line)};
    }
    if (const std::optional<DeviceFault> fault = deviceFaultOf(message)) {
        return {fault->exitStatus, fmt::format("while {}: {}; {}", activity, line, fault->remedy)};
    }
    return {exitStatus, fmt::format("while {}: {}", activity, line)};
}

WorkerLink::WorkerLink(const WorkerSetup& setup)
    : setup_(setup),
      exitMessageFile_(setup.exitMessageFile),
      channel_(FileDescriptor(setup.heartbeatSocket)),
      ticker_(kHeartbeatInterval, [this] { sendHeartbeat(); }) {
    // A worker must not outlive its `wavtune`, which may have died while LibTorch was loading.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != setup.parent) {
        _exit(kExitFailure);
    }
}

Job WorkerLink::receiveJob() const {
    return readJob(FileDescriptor(setup_.jobFile));
}

void WorkerLink::reportJoined() {
    joined_ = true;
    sendHeartbeat();
}

void WorkerLink::answer(const Json& result) const {
    writeAll(exitMessageFile_, toLine(result), "the answer");
}

void WorkerLink::fail(std::string_view message, int exitStatus) const {
    // Never unlocked: a second thread that fails waits for the end of the process.
    static std::mutex failing;
    failing.lock();
    const ExitMessage exitMessage = exitMessageFor(message, exitStatus, currentActivity().what);
    [[maybe_unused]] const ssize_t written =
        write(exitMessageFile_.get(), exitMessage.cause.data(), exitMessage.cause.size());
    _exit(exitMessage.exitStatus);
}

void WorkerLink::fail(const std::exception& error) const {
    fail(error.what(), isDiskFull(error) ? kExitDiskFull : exitStatusOf(error));
}

void WorkerLink::sendHeartbeat() {
    channel_.send("pulse", RankState{++heartbeats_, currentActivity(), joined_});
}

}  // namespace wavtune::launch
