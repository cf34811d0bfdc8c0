#include "model/distributed/collectives.h"

#include <ATen/ATen.h>
#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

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

}  // namespace

struct Collectives::Group {
    c10::intrusive_ptr<c10d::Backend> backend;
    std::vector<c10::intrusive_ptr<c10d::Work>> pending;
};

Collectives::Collectives(Backend& backend, const WorkerSetup& setup)
    : rank_(setup.rank), ranks_(setup.ranks), device_(backend.device()) {
    if (setup.storePort == 0) {
        return;
    }
    // The watchdog tells a slow rank from a stuck one; c10d cannot. This still fits 32 bits of milliseconds.
    constexpr std::chrono::hours kNoTimeout(500);
    c10d::TCPStoreOptions options;
    options.port = static_cast<uint16_t>(setup.storePort);
    options.isServer = rank_ == 0;
    options.numWorkers = ranks_;
    options.timeout = kNoTimeout;
    if (options.isServer) {
        options.masterListenFd = setup.storeSocket;
    }
    group_ = std::make_unique<Group>();
    withPeers([&] {
        const auto store = c10::make_intrusive<c10d::TCPStore>(setup.storeHost, options);
        group_->backend = backend.connect(store, rank_, ranks_, kNoTimeout);
    });
}

Collectives::~Collectives() {
    if (group_) {
        group_->backend->shutdown();
    }
}

void Collectives::startSum(const at::Tensor& tensor) {
    if (group_) {
        std::vector<at::Tensor> tensors = {tensor};
        withPeers([&] { group_->pending.push_back(group_->backend->allreduce(tensors)); });
    }
}

void Collectives::finishSums() {
    if (group_) {
        for (const auto& work : std::exchange(group_->pending, {})) {
            withPeers([&work] { work->wait(); });
        }
    }
}

std::vector<double> Collectives::sum(const std::vector<double>& values) {
    if (!group_) {
        return values;
    }
    const at::Tensor shared = at::tensor(values, at::kDouble).to(device_);
    startSum(shared);
    finishSums();
    const at::Tensor sums = shared.cpu();
    return {sums.const_data_ptr<double>(), sums.const_data_ptr<double>() + sums.numel()};
}

std::vector<double> Collectives::gatherNumbers(double value) {
    std::vector<double> slots(ranks_);
    slots[rank_] = value;
    return sum(slots);
}

double Collectives::min(double value) {
    return std::ranges::min(gatherNumbers(value));
}

std::vector<std::string> Collectives::gather(const std::string& bytes) {
    std::vector<int64_t> starts = {0};
    for (const double size : gatherNumbers(static_cast<double>(bytes.size()))) {
        starts.push_back(starts.back() + static_cast<int64_t>(size));
    }
    // Each rank fills its own range of zeros, so a sum gathers ranges of unequal size.
    at::Tensor all = at::zeros({starts.back() + 1}, at::kByte);
    std::ranges::copy(bytes, all.data_ptr<uint8_t>() + starts[rank_]);
    all = all.to(device_);
    startSum(all);
    finishSums();
    all = all.cpu();
    std::vector<std::string> parts(ranks_);
    for (int rank = 0; rank < ranks_; ++rank) {
        parts[rank].assign(all.data_ptr<uint8_t>() + starts[rank],
                           all.data_ptr<uint8_t>() + starts[rank + 1]);
    }
    return parts;
}

}  // namespace wavtune
