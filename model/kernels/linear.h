#pragma once

#include <ATen/core/Tensor.h>

namespace wavtune {

/// The two tensors of a linear layer, a convolution or a norm. `bias` may be undefined.
struct Affine {
    at::Tensor weight;
    at::Tensor bias;
};

/// [rows, inputs] to [rows, outputs], in the type of `input`. No cast copy of the fp32 layer is kept. The
/// backward pass adds the weight's gradient straight into `layer.weight.grad()`, which must exist.
at::Tensor applyLinear(const at::Tensor& input, const Affine& layer);

}  // namespace wavtune
