#pragma once

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <vector>

#include <c10/core/Stream.h>

#include "core/base/parallel.h"
#include "core/train/memory/engine_settings.h"
#include "model/device/backend.h"

namespace wavtune {

/// Makes copies on a thread, and on an accelerator a stream, of its own, so that they overlap the compute.
class CopyStream {
public:
    explicit CopyStream(c10::Device device);

    /// `copy` runs after the copies before it, and after all that the device has been given so far. It must
    /// block until its data has arrived. Once one has thrown, so do all later ones.
    std::future<void> start(std::function<void()> copy);

private:
    std::optional<c10::Stream> stream_;  ///< empty on a CPU
    std::exception_ptr failure_;
    TaskQueue copier_{1};
};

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
