#include "tests/stand_ins/accelerator/collectives.h"

#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>

#include "tests/stand_ins/accelerator/device.h"

namespace wavtune::simulated {
namespace {

/// Hands Gloo host aliases. Under another name than Gloo's, it is asked for the collectives that NCCL is.
class AliasingGroup : public c10d::Backend {
public:
    explicit AliasingGroup(c10::intrusive_ptr<c10d::Backend> gloo)
        : c10d::Backend(gloo->getRank(), gloo->getSize()), gloo_(std::move(gloo)) {}

    const std::string getBackendName() const override { return "simulated"; }

    c10::intrusive_ptr<c10d::Work> allreduce(std::vector<at::Tensor>& tensors,
                                             const c10d::AllreduceOptions& options) override {
        std::vector<at::Tensor> aliases = {aliasOf(tensors.at(0))};
        return gloo_->allreduce(aliases, options);
    }

    c10::intrusive_ptr<c10d::Work> _allgather_base(at::Tensor& whole, at::Tensor& own,
                                                   const c10d::AllgatherOptions& options) override {
        std::array aliases = {aliasOf(whole), aliasOf(own)};
        return gloo_->_allgather_base(aliases[0], aliases[1], options);
    }

    c10::intrusive_ptr<c10d::Work> _reduce_scatter_base(at::Tensor& own, at::Tensor& whole,
                                                        const c10d::ReduceScatterOptions& options) override {
        std::array aliases = {aliasOf(own), aliasOf(whole)};
        return gloo_->_reduce_scatter_base(aliases[0], aliases[1], options);
    }

private:
    static at::Tensor aliasOf(const at::Tensor& tensor) {
        TORCH_CHECK(!tensor.is_cpu() && tensor.is_contiguous(),
                    "NCCL takes only contiguous tensors on the GPU");
        return hostAlias(tensor);
    }

    c10::intrusive_ptr<c10d::Backend> gloo_;
};

}  // namespace

c10::intrusive_ptr<c10d::Backend> connectGroup(const c10::intrusive_ptr<c10d::Store>& store, int rank,
                                               int ranks, std::chrono::milliseconds timeout) {
    auto options = c10d::ProcessGroupGloo::Options::create(timeout);
    options->devices.push_back(c10d::ProcessGroupGloo::createDeviceForInterface("lo"));
    return c10::make_intrusive<AliasingGroup>(
        c10::make_intrusive<c10d::ProcessGroupGloo>(store, rank, ranks, options));
}

}  // namespace wavtune::simulated
