#pragma once

#include "model/kernels/kernel_table.h"

/// Stands in for a GPU's fused attention kernels: one launch each way, which keeps only its inputs, its
/// output and a log-sum-exp.
namespace wavtune::simulated {

at::Tensor attendToPackedClips(const Attention& call);

/// Has ATen's scaled_dot_product_attention be such a kernel too.
void registerFusedAttention();

}  // namespace wavtune::simulated
