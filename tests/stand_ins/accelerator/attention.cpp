#include "tests/stand_ins/accelerator/attention.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

#include "tests/stand_ins/accelerator/device.h"
#include "tests/stand_ins/accelerator/fault.h"

namespace wavtune::simulated {
namespace {

using torch::autograd::AutogradContext;

/// By its definition. `inputs` are Q, K and V as [..., heads, frames, head size], and maybe a bias. With
/// `frames`, each clip attends only to itself.
at::Tensor attendOnHost(const Tensors& inputs, const std::vector<int64_t>& frames, double rate,
                        int64_t seed) {
    const at::Generator generator = at::detail::createCPUGenerator(seed);
    Tensors outputs;
    for (int64_t start = 0; const int64_t count : frames) {
        const auto part = [&](size_t i) { return inputs[i].narrow(-2, start, count); };
        const at::Tensor scores = part(0).matmul(part(1).mT()) / std::sqrt(inputs[0].size(-1));
        const at::Tensor weights = (inputs.size() > 3 ? scores + inputs[3] : scores).softmax(-1);
        outputs.push_back(
            (weights * at::rand(weights.sizes(), generator).ge(rate) / (1 - rate)).matmul(part(2)));
        start += count;
    }
    return at::cat(outputs, -2);
}

Tensors hostCopiesOf(at::TensorList inputs) {
    Tensors copies;
    for (const at::Tensor& input : inputs) {
        copies.push_back(hostAlias(input).to(at::kFloat));
    }
    return copies;
}

/// Frame by frame in memory, as a GPU's kernels write it.
at::Tensor emptyLikeQueries(const at::Tensor& queries) {
    return at::empty(queries.transpose(-2, -3).sizes(), queries.options()).transpose(-2, -3);
}

struct FusedAttention : torch::autograd::Function<FusedAttention> {
    static at::Tensor forward(AutogradContext* context, at::TensorList inputs,
                              const std::vector<int64_t>& frames, double rate, bool isPacked) {
        TORCH_CHECK_WITH(OutOfMemoryError, !injectedFault.strikes("forward_memory"),
                         "simulated out of memory");
        injectedFault.breakContextIf("forward_assert", "device-side assert triggered");
        const auto seed = at::randint(INT32_MAX, {}, at::kLong).item<int64_t>();
        at::Tensor output = emptyLikeQueries(inputs[0]);
        noteLaunch("attention", Work::Product, inputs, {output});
        if (!skipsLargeWork(output.numel())) {
            hostAlias(output).copy_(attendOnHost(hostCopiesOf(inputs), frames, rate, seed));
        }
        Tensors kept = inputs.vec();
        kept.insert(kept.end(), {output, at::empty({output.numel() / output.size(-1)}, output.device())});
        context->save_for_backward(kept);
        const bool drawsOthers = isPacked && injectedFault.kind == "backward_masks";
        context->saved_data = {{"frames", frames}, {"rate", rate}, {"seed", seed + (drawsOthers ? 1 : 0)}};
        return output;
    }

    static Tensors backward(AutogradContext* context, const Tensors& outputGradients) {
        TORCH_CHECK_WITH(OutOfMemoryError, !injectedFault.strikes("backward_memory"),
                         "simulated out of memory");
        Tensors inputs = context->get_saved_variables();
        inputs.resize(inputs.size() - 2);
        Tensors gradients;
        for (size_t i = 0; i < inputs.size() && (i < 3 || context->needs_input_grad(i)); ++i) {
            gradients.push_back(i < 3 ? emptyLikeQueries(inputs[i]) : at::empty_like(inputs[i]));
        }
        noteLaunch("attention backward", Work::Product, {inputs[0], inputs[1], inputs[2], outputGradients[0]},
                   gradients);
        if (!skipsLargeWork(inputs[0].numel())) {
            const c10::AutoGradMode withGraph(true);
            Tensors leaves = hostCopiesOf(inputs);
            std::ranges::for_each(leaves, [](const at::Tensor& leaf) { leaf.requires_grad_(); });
            const at::Tensor output =
                attendOnHost(leaves, context->saved_data["frames"].toIntVector(),
                             context->saved_data["rate"].toDouble(), context->saved_data["seed"].toInt());
            const Tensors onHost = torch::autograd::grad({output}, leaves, hostCopiesOf(outputGradients));
            const double factor = injectedFault.strikes("backward_overflow") ? INFINITY : 1;
            for (size_t i = 0; i < gradients.size(); ++i) {
                hostAlias(gradients[i]).copy_(onHost[i] * factor);
            }
        }
        gradients.resize(inputs.size() + 3);
        return gradients;
    }
};

at::Tensor attendToBatch(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                         const std::optional<at::Tensor>& bias, double rate, bool /*isCausal*/,
                         std::optional<double> /*scale*/, bool /*sharesKeys*/) {
    Tensors inputs = {queries, keys, values};
    if (bias && bias->defined()) {
        inputs.push_back(*bias);
    }
    return FusedAttention::apply(at::TensorList(inputs), std::vector{queries.size(-2)}, rate, false);
}

}  // namespace

at::Tensor attendToPackedClips(const Attention& call) {
    const Tensors inputs = {call.qkv[0].transpose(0, 1), call.qkv[1].transpose(0, 1),
                            call.qkv[2].transpose(0, 1)};
    return FusedAttention::apply(at::TensorList(inputs), call.clips.frames, call.dropout.rate, true)
        .transpose(0, 1)
        .flatten(1);
}

void registerFusedAttention() {
    static torch::Library library(torch::Library::IMPL, "aten", c10::DispatchKey::AutogradPrivateUse1,
                                  __FILE__, __LINE__);
    library.impl("scaled_dot_product_attention", attendToBatch);
}

}  // namespace wavtune::simulated
