#pragma once

#include "model/kernels/attention_kernel.h"

namespace wavtune {

/// Runs a kernel so that its dropout follows from the key.
at::Tensor attend(const AttentionKernel& kernel, const at::Tensor& qkv, const Packing& clips, int64_t heads,
                  const Dropout& dropout);

/// The plain kernel, for any device: ATen's attention, clip by clip.
at::Tensor attendWithAten(const at::Tensor& qkv, const Packing& clips, int64_t heads, const Dropout& dropout);

at::Tensor attendOnCpu(const at::Tensor& qkv, const Packing& clips, int64_t heads, const Dropout& dropout);

}  // namespace wavtune
