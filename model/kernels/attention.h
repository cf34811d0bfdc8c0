#pragma once

#include <vector>

#include "model/kernels/dropout.h"

namespace wavtune {

/// Self-attention within each of the packed clips, whose lengths are `frames`.
/// `qkv` is [total frames, 3 * width], with queries, keys and values side by side; the result is [total
/// frames, width].
at::Tensor attend(const at::Tensor& qkv, const std::vector<int64_t>& frames, int64_t heads,
                  const Dropout& dropout);

/// The same in ATen calls, for any device.
at::Tensor attendWithAten(const at::Tensor& qkv, const std::vector<int64_t>& frames, int64_t heads,
                          const Dropout& dropout);

}  // namespace wavtune
