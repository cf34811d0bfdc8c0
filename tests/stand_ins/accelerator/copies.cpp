#include "tests/stand_ins/accelerator/copies.h"

#include <list>
#include <mutex>
#include <thread>

#include <ATen/ATen.h>

#include "tests/stand_ins/accelerator/counts.h"
#include "tests/stand_ins/accelerator/device.h"

namespace wavtune::simulated {
namespace {

/// A non-blocking copy to or from the host that no thread has waited for.
struct Transfer {
    VectorClock end;
    at::Tensor onHost;    ///< held, as ATen holds pinned memory that a copy uses
    at::Tensor arriving;  ///< a download's values
};

std::mutex transfersMutex;
auto& transfers = *new std::list<Transfer>;  // Never destroyed, since ATen may be gone by then.

template <class Predicate>
void endTransfersIf(Predicate isDue) {
    const std::scoped_lock lock(transfersMutex);
    transfers.remove_if([&isDue](const Transfer& transfer) {
        const bool ends = isDue(transfer);
        if (ends && transfer.arriving.defined()) {
            transfer.onHost.tensor_data().copy_(transfer.arriving);
        }
        return ends;
    });
}

void copyAcross(const at::Tensor& source, const at::Tensor& target, bool nonBlocking) {
    if (currentStream() != kDefaultStream) {
        // Gives a thread that fails to wait for this one the time to overtake it, which shows as a race.
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    const bool isDownload = target.is_cpu();
    const char* name = isDownload ? "a download" : "an upload";
    const at::Tensor& onHost = isDownload ? target : source;
    noteLaunch(name, Work::Sweep, source, target);
    // That was no race, so an earlier download to the same bytes ends before this copy starts.
    endTransfersIf([range = rangeOf(onHost)](const Transfer& transfer) {
        return transfer.arriving.defined() && rangeOf(transfer.onHost).overlaps(range);
    });
    hostAlias(target).copy_(hostAlias(source));
    const VectorClock end = recordEvent(currentStream());
    if (nonBlocking) {
        const at::Tensor arriving = isDownload ? target.clone() : at::Tensor();
        if (isDownload) {
            target.fill_(target.is_floating_point() ? at::Scalar(NAN) : at::Scalar(-1));
        }
        const std::scoped_lock lock(transfersMutex);
        transfers.push_back({end, onHost, arriving});
    } else {
        waitOnHost(name, end);
    }
}

}  // namespace

at::Tensor copyFrom(const at::Tensor& source, const at::Tensor& target, bool nonBlocking) {
    if (target.numel() == 0) {
        return target;
    }
    if (source.is_cpu() || target.is_cpu()) {
        copyAcross(source, target, nonBlocking);
        return target;
    }
    noteLaunch(source.dtype() == target.dtype() ? "copy" : "cast", Work::Sweep, source, target);
    if (!target.is_floating_point() || !skipsLargeWork(target.numel())) {
        hostAlias(target).copy_(hostAlias(source));
    }
    return target;
}

at::Scalar readScalar(const at::Tensor& tensor) {
    noteLaunch("item", Work::Sweep, tensor, {});
    waitOnHost("item", recordEvent(currentStream()));
    return hostAlias(tensor).item();
}

void waitOnHost(std::string_view name, const VectorClock& event) {
    addCost(name, {.waits = currentStream() == kDefaultStream ? 1 : 0});
    makeThreadWait(event);
    endTransfersIf([](const Transfer& transfer) { return hasEnded(transfer.end); });
}

}  // namespace wavtune::simulated
