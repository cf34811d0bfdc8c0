#pragma once

#include "core/speech/network/model_config.h"
#include "model/kernels/kernel_table.h"

/// The table's kernels as functions for autograd, for the blocks whose backward pass is not written by hand.
namespace wavtune {

/// The table's for GELU and SiLU, which the published encoders use; else the reference's.
ActivationKernels activationKernelsOf(const KernelTable& kernels, speech::Activation activation);

/// [rows, inputs] to [rows, outputs], in the type of `input`. No cast copy of the fp32 layer is kept. The
/// backward pass adds the weight's gradient straight into `layer.weight.grad()`, unless the layer is frozen.
at::Tensor applyLinear(const KernelTable& kernels, const at::Tensor& input, const Affine& layer);

/// [total frames, width] to [windows, kernel, width], within each clip of so many frames.
at::Tensor gatherWindows(const at::Tensor& input, const std::vector<int64_t>& frames,
                         speech::Windows windows);

/// The result is fp32.
at::Tensor applyDropout(const KernelTable& kernels, const at::Tensor& input, const Dropout& dropout);

/// `activation(input + bias)`, in the type of `input`. `bias` may be undefined.
at::Tensor applyActivation(const KernelTable& kernels, speech::Activation activation, const at::Tensor& input,
                           const at::Tensor& bias = {});

}  // namespace wavtune
