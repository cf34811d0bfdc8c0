#pragma once

#include <functional>
#include <future>
#include <optional>

#include <c10/core/Stream.h>

#include "core/base/parallel.h"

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

}  // namespace wavtune
