#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include <ATen/core/Tensor.h>

namespace wavtune {

struct PaddedClips;

/// Where the clips lie among the rows of a packed tensor.
struct Packing {
    std::vector<int64_t> frames;  ///< per clip
    at::Tensor starts;            ///< [clips + 1], on the device; see startsOf
    /// For attention kernels that take no packed clips. The first layer that needs it works it out.
    mutable std::shared_ptr<const PaddedClips> padded;

    int64_t longest() const { return std::ranges::max(frames); }
};

}  // namespace wavtune
