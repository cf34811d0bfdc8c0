#include "tests/stand_ins/accelerator/collectives.h"

#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>

#include "tests/stand_ins/accelerator/allocator.h"
#include "tests/stand_ins/accelerator/counts.h"
#include "tests/stand_ins/accelerator/device.h"
#include "tests/stand_ins/accelerator/streams.h"

namespace wavtune::simulated {
namespace {

/// As with ProcessGroupNCCL, a collective runs on the group's stream, after the work that the current stream
/// has been given so far. `wait` holds up the current stream and not the host, and lets go of the tensors.
class QueuedCollective : public c10d::Work {
public:
    QueuedCollective(std::string_view name, const at::Tensor& input, const at::Tensor& output)
        : tensors_{input, output} {
        makeStreamWait(kCollectiveStream, recordEvent(currentStream()));
        enqueue(name, kCollectiveStream, input, output);
        addCost(name, {.kernels = 1, .bytes = deviceBytesOf(tensors_)});
        end_ = recordEvent(kCollectiveStream);
        for (const at::Tensor& tensor : tensors_) {
            if (tensor.defined()) {
                recordStream(tensor.storage().data_ptr(), kCollectiveStream);
            }
        }
    }

    bool isCompleted() override { return hasEnded(end_); }

    bool wait(std::chrono::milliseconds /*timeout*/) override {
        if (!omitsWait("collective")) {
            makeStreamWait(currentStream(), end_);
        }
        tensors_.clear();
        return true;
    }

private:
    std::vector<at::Tensor> tensors_;
    VectorClock end_{};
};

/// Gloo moves the values before each call returns, so collectives keep their order, as on one stream. Under
/// another name than Gloo's, it is asked for the collectives that NCCL is.
class AliasingGroup : public c10d::Backend {
public:
    explicit AliasingGroup(c10::intrusive_ptr<c10d::Backend> gloo)
        : c10d::Backend(gloo->getRank(), gloo->getSize()), gloo_(std::move(gloo)) {}

    const std::string getBackendName() const override { return "simulated"; }

    c10::intrusive_ptr<c10d::Work> allreduce(std::vector<at::Tensor>& tensors,
                                             const c10d::AllreduceOptions& options) override {
        const at::Tensor& tensor = tensors.at(0);
        reduceOnHost(flatAliasOf(tensor), options.reduceOp);
        return c10::make_intrusive<QueuedCollective>("an all-reduce", tensor, tensor);
    }

    c10::intrusive_ptr<c10d::Work> broadcast(std::vector<at::Tensor>& tensors,
                                             const c10d::BroadcastOptions& options) override {
        const at::Tensor& tensor = tensors.at(0);
        broadcastOnHost(flatAliasOf(tensor), options.rootRank);
        const bool isRoot = options.rootRank == getRank();
        return c10::make_intrusive<QueuedCollective>("a broadcast", isRoot ? tensor : at::Tensor(),
                                                     isRoot ? at::Tensor() : tensor);
    }

    c10::intrusive_ptr<c10d::Work> _allgather_base(at::Tensor& whole, at::Tensor& own,
                                                   const c10d::AllgatherOptions& /*options*/) override {
        const at::Tensor shards = shardsOf(whole, own);
        shards[getRank()].copy_(flatAliasOf(own));
        for (int root = 0; root < getSize(); ++root) {
            broadcastOnHost(shards[root], root);
        }
        return c10::make_intrusive<QueuedCollective>("an all-gather", own, whole);
    }

    c10::intrusive_ptr<c10d::Work> _reduce_scatter_base(at::Tensor& own, at::Tensor& whole,
                                                        const c10d::ReduceScatterOptions& options) override {
        const at::Tensor sums = shardsOf(whole, own).clone();
        reduceOnHost(sums, options.reduceOp);
        flatAliasOf(own).copy_(sums[getRank()]);
        return c10::make_intrusive<QueuedCollective>("a reduce-scatter", whole, own);
    }

private:
    static at::Tensor flatAliasOf(const at::Tensor& tensor) {
        TORCH_CHECK(!tensor.is_cpu() && tensor.is_contiguous(),
                    "NCCL takes only contiguous tensors on the GPU");
        return hostAlias(tensor).view(-1);
    }

    /// `whole` on the host, as [world size, values of `own`].
    at::Tensor shardsOf(const at::Tensor& whole, const at::Tensor& own) const {
        TORCH_CHECK(whole.dtype() == own.dtype() && whole.numel() == own.numel() * getSize(),
                    "NCCL needs one shard for each rank, all of one size and type");
        at::Tensor shards = flatAliasOf(whole).view({getSize(), own.numel()});
        TORCH_CHECK(!rangeOf(own).overlaps(rangeOf(whole)) ||
                        own.const_data_ptr() == shards[getRank()].const_data_ptr(),
                    "NCCL works in place only on the rank's own shard");
        return shards;
    }

    void reduceOnHost(const at::Tensor& values, const c10d::ReduceOp& operation) {
        std::vector<at::Tensor> tensors = {values};
        gloo_->allreduce(tensors, {.reduceOp = operation})->wait();
    }

    void broadcastOnHost(const at::Tensor& values, int64_t root) {
        std::vector<at::Tensor> tensors = {values};
        gloo_->broadcast(tensors, {.rootRank = root})->wait();
    }

    c10::intrusive_ptr<c10d::Backend> gloo_;
};

}  // namespace

c10::intrusive_ptr<c10d::Backend> connectGroup(const c10::intrusive_ptr<c10d::Store>& store, int rank,
                                               int worldSize, std::chrono::milliseconds timeout) {
    auto options = c10d::ProcessGroupGloo::Options::create(timeout);
    options->devices.push_back(c10d::ProcessGroupGloo::createDeviceForInterface("lo"));
    return c10::make_intrusive<AliasingGroup>(
        c10::make_intrusive<c10d::ProcessGroupGloo>(store, rank, worldSize, options));
}

}  // namespace wavtune::simulated
