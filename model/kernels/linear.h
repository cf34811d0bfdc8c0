#pragma once

#include <ATen/core/Tensor.h>

namespace wavtune {

/// The two tensors of a linear layer, a convolution or a norm. `bias` may be undefined.
struct Affine {
    at::Tensor weight;
    at::Tensor bias;
};

/// One side of a product in half precision: itself, or an fp32 copy on a CPU that lacks such products, where
/// ATen's are twenty times slower. Rounding the result back then gives what a GPU computes.
at::Tensor asOperand(const at::Tensor& values);

/// [rows, inputs] to [rows, outputs], in the type of `input`. No cast copy of the fp32 layer is kept. The
/// backward pass adds the weight's gradient straight into `layer.weight.grad()`, unless the layer is frozen.
at::Tensor applyLinear(const at::Tensor& input, const Affine& layer);

}  // namespace wavtune
