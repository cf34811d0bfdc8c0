#pragma once

#include "model/kernels/attention_kernel.h"

namespace wavtune {

/// Runs a kernel so that its dropout follows from the key.
at::Tensor attend(const AttentionKernel& kernel, const at::Tensor& qkv, const Packing& clips, int64_t heads,
                  const Dropout& dropout);

/// The plain kernel, for any device: ATen's attention, clip by clip.
at::Tensor attendWithAten(const at::Tensor& qkv, const Packing& clips, int64_t heads, const Dropout& dropout);

/// WavLM's, clip by clip. The score of a query for the key `d` frames later gains the query's entry of
/// `gates`, which is [heads, total frames], times entry `d + longest - 1` of `byDistance`, which is [heads, 2
/// * longest - 1].
at::Tensor attendWithBias(const at::Tensor& qkv, const Packing& clips, const at::Tensor& gates,
                          const at::Tensor& byDistance, const Dropout& dropout);

at::Tensor attendOnCpu(const at::Tensor& qkv, const Packing& clips, int64_t heads, const Dropout& dropout);

}  // namespace wavtune
