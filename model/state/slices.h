#pragma once

#include <memory>
#include <vector>

#include "core/train/memory/engine_settings.h"
#include "model/device/backend.h"

namespace wavtune {

/// One kind of state, such as Adam's exp_avg: this rank's slice of it for each block, on the device, in host
/// memory or in a file. All start as zeros. If they are offloaded, only the two that were last prefetched are
/// on the device.
class Slices {
public:
    virtual ~Slices() = default;

    /// Starts bringing a slice to the device.
    virtual void prefetch(size_t /*block*/) {}
    /// The slice, on the device.
    virtual at::Tensor take(size_t block) = 0;
    /// Must follow a change to what take() gave.
    virtual void putBack(size_t /*block*/) {}
    virtual void clear(size_t block) = 0;
};

struct Placement {
    config::Offload offload = config::Offload::None;
    fs::path folder;  ///< for files, which have no name and so vanish with the process
};

/// `sizes` is by block, in floats.
std::unique_ptr<Slices> allocateSlices(const std::vector<int64_t>& sizes, const Placement& placement,
                                       Backend& backend);

/// Slices that are parts of other buffers on the device.
std::unique_ptr<Slices> viewSlices(std::vector<at::Tensor> views);

}  // namespace wavtune
