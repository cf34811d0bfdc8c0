#pragma once

#include "core/speech/network/model_config.h"
#include "model/kernels/kernel_table.h"

/// Every kernel in plain ATen. They define the right results, and stand in wherever a device has no kernel of
/// its own, or has one that fails its check.
namespace wavtune::reference {

KernelTable kernelsFor(c10::Device device);

at::Tensor matmul(const Matmul& product);
void addMatmul(const AddMatmul& product);
void addNormForward(const AddNormForward& sweep);
void addNormBackward(const AddNormBackward& sweep);
ActivationKernels activationKernels(speech::Activation activation);
void normGelu(const NormGelu& sweep);
void joinColumns(const JoinColumns& sweep);
void adamW(const AdamWStep& step);
/// Pads clips of similar length into a batch, so that the launches do not grow with the number of clips.
Differentiable attention(const Attention& call);
/// It keeps no position bias: the backward pass computes the attention again.
Differentiable relativeAttention(const RelativeAttention& call);
Differentiable causalConv(const CausalConv& conv);
Differentiable ctcLoss(const CtcLoss& call);
/// As batched matmuls, which need no plan for each new length and always have a tensor-core kernel.
Differentiable groupedConv(const GroupedConv& conv);

/// For one group, by one call of `multiply`.
at::Tensor groupedConvWeightGradient(const at::Tensor& input, const at::Tensor& outputGradient,
                                     const Kernel<Matmul, at::Tensor>& multiply);

/// WavLM's attention, clip by clip, for autograd. A query's score for the key `d` frames later gains its gate
/// times entry `d + longest - 1` of `byDistance`. `gates` is [heads, total frames], and `byDistance` is
/// [heads, 2 * longest - 1].
at::Tensor attentionWithBias(const Attention& call, const at::Tensor& gates, const at::Tensor& byDistance);

/// Upcasts a half-precision matmul input to fp32 on a CPU without such matmuls, where ATen's are twenty times
/// slower. Rounding the result back then gives what a GPU computes.
at::Tensor upcastIfSlow(const at::Tensor& values);

/// Whether the CPU has bf16 or AVX-512 for oneDNN to use. ONEDNN_MAX_CPU_ISA can hide them.
bool oneDnnHasAvx512();

/// Makes ATen's next draws on `device` follow from `key`.
void seedDevice(c10::Device device, RandomKey key);

}  // namespace wavtune::reference
