#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "model/kernels/dropout.h"

namespace wavtune {

/// Where the clips lie among the rows of a packed tensor.
struct Packing {
    std::vector<int64_t> frames;  ///< per clip
    at::Tensor starts;            ///< [clips + 1], on the device; see startsOf

    int64_t longest() const { return std::ranges::max(frames); }
};

/// One way to compute self-attention within each of the packed clips. `qkv` is [total frames, 3 * width],
/// with queries, keys and values side by side; the result is [total frames, width].
struct AttentionKernel {
    std::string name;
    std::function<at::Tensor(const at::Tensor& qkv, const Packing& clips, int64_t heads,
                             const Dropout& dropout)>
        run;
    int64_t headWidthMultiple = 1;  ///< it takes no other heads
};

}  // namespace wavtune
