#include "model/kernels/autograd.h"

#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/functions/utils.h>

namespace wavtune {
namespace {

struct HandWrittenBackward : torch::autograd::Node {
    decltype(Differentiable::backward) backward;

    Tensors apply(Tensors&& gradients) override {
        const auto once = std::exchange(backward, {});  // Frees what it holds on the way out.
        return gradients[0].defined() ? once(gradients[0].contiguous()) : Tensors(num_outputs());
    }
};

}  // namespace

at::Tensor attachToAutograd(Differentiable operation, const Tensors& inputs) {
    if (!at::GradMode::is_enabled()) {
        return operation.output;
    }
    const auto node = std::make_shared<HandWrittenBackward>();
    node->backward = std::move(operation.backward);
    node->set_next_edges(torch::autograd::collect_next_edges(inputs));
    // Another tensor over the same memory, or a backward pass that keeps the output would keep itself alive.
    at::Tensor output = operation.output.variable_data();
    torch::autograd::set_history(output, node);
    return output;
}

Differentiable traceWithAutograd(const Tensors& inputs,
                                 const std::function<at::Tensor(const Tensors&)>& forward) {
    const auto gradients = std::make_shared<Tensors>(inputs.size());
    Tensors traced;
    for (size_t i = 0; i < inputs.size(); ++i) {
        const auto collect = [gradients, i](const at::Tensor& gradient) {
            (*gradients)[i] = gradient;
            return Tensors();
        };
        traced.push_back(attachToAutograd({inputs[i], collect}, {}));
    }
    const at::Tensor output = forward(traced);
    return {output.detach(), [output, gradients](const at::Tensor& outputGradient) {
                torch::autograd::backward({output}, {outputGradient});
                return std::move(*gradients);
            }};
}

}  // namespace wavtune
