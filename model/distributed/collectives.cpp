#include "model/distributed/collectives.h"

#include <ATen/ATen.h>
#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#include "core/base/activity.h"
#include "model/kernels/upload.h"

namespace wavtune {
namespace {

template <class Action>
void withPeers(Action action) {
    try {
        action();
    } catch (const c10::OutOfMemoryError&) {
        throw;
    } catch (const c10::Error& error) {
        throw PeerLost(error.what_without_backtrace());
    } catch (const std::exception& error) {
        throw PeerLost(error.what());
    }
}

template <class Start>
std::function<void()> issue(Start start) {
    c10::intrusive_ptr<c10d::Work> work;
    withPeers([&] { work = start(); });
    return [work] { work->wait(); };
}

}  // namespace

struct Collectives::Group {
    c10::intrusive_ptr<c10d::Backend> backend;

    /// Gloo's reduce-scatter and all-gather allocate copies and are slower than its plainer collectives.
    bool isGloo() const { return backend->getBackendName() == "gloo"; }
};

Collectives::Collectives(Backend& backend, const launch::WorkerSetup& setup)
    : rank_(setup.rank), worldSize_(setup.worldSize), device_(backend.device()) {
    if (setup.storePort == 0) {
        return;
    }
    // The watchdog tells a slow rank from a stuck one; c10d cannot. This still fits 32 bits of milliseconds.
    constexpr std::chrono::hours kNoTimeout(500);
    c10d::TCPStoreOptions options;
    options.port = static_cast<uint16_t>(setup.storePort);
    options.isServer = rank_ == 0;
    options.numWorkers = worldSize_;
    options.timeout = kNoTimeout;
    if (options.isServer) {
        options.masterListenFd = setup.storeSocket;
    }
    group_ = std::make_unique<Group>();
    withPeers([&] {
        const auto store = c10::make_intrusive<c10d::TCPStore>(setup.storeHost, options);
        group_->backend = backend.connect(store, rank_, worldSize_, kNoTimeout);
    });
}

Collectives::~Collectives() {
    if (group_) {
        group_->backend->shutdown();
    }
}

Collectives::Pending Collectives::startAllReduce(const at::Tensor& tensor) {
    if (!group_) {
        return {};
    }
    std::vector<at::Tensor> tensors = {tensor};
    return {issue([&] { return group_->backend->allreduce(tensors); })};
}

Collectives::Pending Collectives::startReduceScatter(const at::Tensor& whole) {
    if (!group_ || group_->isGloo()) {
        return startAllReduce(whole);
    }
    at::Tensor input = whole;
    at::Tensor own = whole.chunk(worldSize_)[rank_];
    return {issue([&] { return group_->backend->_reduce_scatter_base(own, input); })};
}

Collectives::Pending Collectives::startAllGather(const at::Tensor& whole, const at::Tensor& own) {
    if (group_ && !group_->isGloo()) {
        at::Tensor output = whole;
        at::Tensor input = own;
        return {issue([&] { return group_->backend->_allgather_base(output, input); })};
    }
    const std::vector<at::Tensor> slices = whole.chunk(worldSize_);
    slices[rank_].copy_(own);
    Pending broadcasts;
    for (int root = 0; root < worldSize_; ++root) {
        std::ranges::move(startBroadcast(slices[root], root), std::back_inserter(broadcasts));
    }
    return broadcasts;
}

Collectives::Pending Collectives::startBroadcast(const at::Tensor& tensor, int root) {
    if (!group_) {
        return {};
    }
    std::vector<at::Tensor> tensors = {tensor};
    return {issue([&] { return group_->backend->broadcast(tensors, {.rootRank = root}); })};
}

void Collectives::finish(const Pending& pending) {
    const AwaitingPeers awaiting;
    for (const std::function<void()>& wait : pending) {
        waitClock_.time([&wait] { withPeers(wait); });
    }
}

at::Tensor Collectives::allReduceToHost(const at::Tensor& tensor) {
    finish(startAllReduce(tensor));
    // A GPU's host first waits here.
    const AwaitingPeers awaiting;
    return tensor.cpu();
}

std::vector<double> Collectives::allReduceOnDevice(const at::Tensor& doubles) {
    const at::Tensor sums = allReduceToHost(doubles);
    return {sums.const_data_ptr<double>(), sums.const_data_ptr<double>() + sums.numel()};
}

std::vector<double> Collectives::allReduce(const std::vector<double>& values) {
    return group_ ? allReduceOnDevice(upload(values, device_)) : values;
}

std::vector<double> Collectives::allGatherNumbers(double value) {
    std::vector<double> slots(worldSize_);
    slots[rank_] = value;
    return allReduce(slots);
}

std::vector<std::string> Collectives::allGatherBytes(const std::string& bytes) {
    std::vector<int64_t> starts = {0};
    for (const double size : allGatherNumbers(static_cast<double>(bytes.size()))) {
        starts.push_back(starts.back() + static_cast<int64_t>(size));
    }
    // Each rank fills its own range of zeros, so a sum gathers ranges of unequal size.
    at::Tensor all = at::zeros({starts.back() + 1}, at::kByte);
    std::ranges::copy(bytes, all.data_ptr<uint8_t>() + starts[rank_]);
    all = allReduceToHost(all.to(device_));
    std::vector<std::string> parts(worldSize_);
    for (int rank = 0; rank < worldSize_; ++rank) {
        parts[rank].assign(all.data_ptr<uint8_t>() + starts[rank],
                           all.data_ptr<uint8_t>() + starts[rank + 1]);
    }
    return parts;
}

}  // namespace wavtune
