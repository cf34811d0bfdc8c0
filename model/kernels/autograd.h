#pragma once

#include <functional>
#include <vector>

#include <ATen/core/Tensor.h>

/// The two bridges between backward passes that are written by hand and those that autograd derives.
namespace wavtune {

using Tensors = std::vector<at::Tensor>;

/// An operation's result, with its backward pass.
struct Differentiable {
    at::Tensor output;
    /// From the output's gradient to one for each input; an undefined one stands for zero. Call it at most
    /// once. It holds whatever the forward pass keeps.
    std::function<Tensors(const at::Tensor&)> backward;
};

/// The output, as a function of `inputs` in autograd's graph.
at::Tensor attachToAutograd(Differentiable operation, const Tensors& inputs);

/// Has autograd derive the backward pass of `forward`. The inputs are kept only if its operators keep them.
Differentiable traceWithAutograd(const Tensors& inputs,
                                 const std::function<at::Tensor(const Tensors&)>& forward);

}  // namespace wavtune
