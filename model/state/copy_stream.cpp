#include "model/state/copy_stream.h"

#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>

#include "core/base/activity.h"

namespace wavtune {

CopyStream::CopyStream(c10::Device device) {
    if (!device.is_cpu()) {
        stream_ = c10::impl::VirtualGuardImpl(device.type()).getStreamFromGlobalPool(device);
    }
}

std::future<void> CopyStream::start(std::function<void()> copy) {
    std::shared_ptr<c10::Event> computed;
    if (stream_) {
        computed = std::make_shared<c10::Event>(stream_->device_type());
        computed->record(c10::impl::VirtualGuardImpl(stream_->device_type()).getStream(stream_->device()));
    }
    return copier_.start([this, computed, copy = std::move(copy)] {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        try {
            const c10::OptionalStreamGuard onOwnStream(stream_);
            if (computed) {
                computed->block(*stream_);
            }
            copy();
            noteProgress();
        } catch (...) {
            failure_ = std::current_exception();
            throw;
        }
    });
}

}  // namespace wavtune
