// Takes the CUDA module's place where WAVTUNE_DEVICE_MODULE names it. device.h lists the variables that steer
// the device; this one steers the attention:
//   SIMULATED_FAULT="KIND GPU N"  the Nth attention call of that GPU, in KIND's direction, goes wrong
#include "model/device/backend.h"

#include <sstream>

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>

#include "tests/stand_ins/accelerator/collectives.h"
#include "tests/stand_ins/accelerator/device.h"

namespace wavtune::simulated {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct Fault {
    std::string kind;
    int gpu = -1;
    int64_t countdown = 0;

    bool strikes(std::string_view asked) { return kind == asked && --countdown == 0; }
} fault;

at::Tensor attendOnHost(const at::Tensor& qkv, const std::vector<int64_t>& frames, int64_t heads, double rate,
                        int64_t seed) {
    const at::Generator generator = at::detail::createCPUGenerator(seed);
    std::vector<at::Tensor> outputs;
    for (const at::Tensor& clip : qkv.split_with_sizes(frames)) {
        const at::Tensor parts = clip.view({clip.size(0), 3, heads, -1}).permute({1, 2, 0, 3});
        const at::Tensor weights = (parts[0].matmul(parts[1].mT()) / std::sqrt(parts.size(3))).softmax(2);
        const at::Tensor kept = at::rand(weights.sizes(), generator).ge(rate) / (1 - rate);
        outputs.push_back((weights * kept).matmul(parts[2]).transpose(0, 1).flatten(1));
    }
    return at::cat(outputs);
}

/// Like a GPU's fused kernels, it keeps only its input, its output and a log-sum-exp.
struct FusedAttention : torch::autograd::Function<FusedAttention> {
    static at::Tensor forward(AutogradContext* context, const at::Tensor& qkv,
                              const std::vector<int64_t>& frames, int64_t heads, double rate, int64_t seed) {
        TORCH_CHECK_WITH(OutOfMemoryError, !fault.strikes("forward_memory"), "simulated out of memory");
        TORCH_CHECK(!fault.strikes("forward_assert"), "CUDA error: device-side assert triggered");
        at::Tensor output =
            attendOnHost(hostAlias(qkv).to(at::kFloat), frames, heads, rate, seed).to(qkv.options());
        context->save_for_backward({qkv, output, at::empty({heads, qkv.size(0)}, qkv.device())});
        context->saved_data = {{"frames", frames}, {"rate", rate}, {"seed", seed}};
        return output;
    }

    static variable_list backward(AutogradContext* context, const variable_list& gradients) {
        TORCH_CHECK_WITH(OutOfMemoryError, !fault.strikes("backward_memory"), "simulated out of memory");
        const variable_list saved = context->get_saved_variables();
        const at::Tensor qkv = hostAlias(saved[0]).to(at::kFloat).requires_grad_();
        const c10::AutoGradMode withGraph(true);
        const at::Tensor output =
            attendOnHost(qkv, context->saved_data["frames"].toIntVector(), saved[2].size(0),
                         context->saved_data["rate"].toDouble(),
                         context->saved_data["seed"].toInt() + (fault.kind == "backward_masks" ? 1 : 0));
        const at::Tensor gradient =
            torch::autograd::grad({output}, {qkv}, {hostAlias(gradients[0]).to(at::kFloat)})[0];
        return {(gradient * (fault.strikes("backward_overflow") ? INFINITY : 1)).to(saved[0].options()),
                {},
                {},
                {},
                {}};
    }
};

class SimulatedBackend : public Backend {
public:
    explicit SimulatedBackend(int index) : index_(index) {
        at::set_num_threads(1);
        const char* text = std::getenv("SIMULATED_FAULT");
        std::istringstream(text != nullptr ? text : "") >> fault.kind >> fault.gpu >> fault.countdown;
        if (fault.gpu != index) {
            fault = {};
        }
    }

    ~SimulatedBackend() override {
        if (index_ == 0) {
            writeCounts();
        }
    }

    c10::Device device() const override { return device_; }
    int64_t takePeakBytes() override { return meters().peakBytes.exchange(meters().heldBytes); }
    int64_t totalBytes() const override { return int64_t{16} << 30; }
    void limitMemory(int64_t bytes) override { meters().limitBytes = bytes; }
    at::Tensor allocatePinned(int64_t count) override { return at::full({count}, NAN); }

    std::vector<AttentionKernel> attentionKernels(at::ScalarType /*type*/,
                                                  bool /*withDropout*/) const override {
        return {{"the simulated attention",
                 [](const at::Tensor& qkv, const Packing& clips, int64_t heads, const Dropout& dropout) {
                     return FusedAttention::apply(qkv, clips.frames, heads, dropout.rate,
                                                  static_cast<int64_t>(dropout.key.bits() / 2));
                 }}};
    }

    c10::intrusive_ptr<c10d::Backend> connect(const c10::intrusive_ptr<c10d::Store>& store, int rank,
                                              int ranks, std::chrono::milliseconds timeout) override {
        return connectGroup(store, rank, ranks, timeout);
    }

private:
    int index_;
    c10::Device device_ = openDevice();
};

}  // namespace
}  // namespace wavtune::simulated

wavtune::Backend* wavtuneCreateCudaBackend(int index) {
    return new wavtune::simulated::SimulatedBackend(index);
}
