#pragma once

#include "model/kernels/cpu/simd/rows.h"
#include "model/kernels/kernel_table.h"

/// The CPU's own kernels, on Highway and oneDNN. The sweeps give the same bits on any number of threads.
namespace wavtune::cpu {

/// The entries that have nothing better than the reference are empty.
KernelTable ownKernels();

// By the faster of LibTorch's two libraries for this CPU. The choice depends on the CPU's make and the shapes
// alone, never on a timing, so that a run can be repeated.
at::Tensor matmul(const Matmul& product);
void addMatmul(const AddMatmul& product);

void addNormForward(const AddNormForward& sweep);
void addNormBackward(const AddNormBackward& sweep);
void activationForward(simd::Nonlinearity kind, const ActivationForward& sweep);
void activationBackward(simd::Nonlinearity kind, const ActivationBackward& sweep);
void normGelu(const NormGelu& sweep);

/// With dropout, ATen's CPU attention keeps every score of every head. Like FlashAttention, this keeps only
/// the log-sum-exp of each row, and computes the scores and their mask again in the backward pass.
Differentiable attention(const Attention& call);
Differentiable relativeAttention(const RelativeAttention& call);
Differentiable causalConv(const CausalConv& conv);
Differentiable groupedConv(const GroupedConv& conv);

}  // namespace wavtune::cpu
