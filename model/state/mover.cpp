#include "model/state/mover.h"

#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>

#include "core/launch/activity.h"

namespace wavtune {

Mover::Mover(c10::Device device)
    : device_(device), thread_([this](const std::stop_token& stop) { serve(stop); }) {}

std::future<void> Mover::start(std::function<void()> copy) {
    std::shared_ptr<c10::Event> computed;
    if (!device_.is_cpu()) {
        computed = std::make_shared<c10::Event>(device_.type());
        computed->record(c10::impl::VirtualGuardImpl(device_.type()).getStream(device_));
    }
    const std::scoped_lock lock(mutex_);
    queue_.emplace_back([this, computed, copy = std::move(copy)] {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        try {
            if (computed) {
                computed->block(c10::impl::VirtualGuardImpl(device_.type()).getStream(device_));
            }
            copy();
            noteProgress();
        } catch (...) {
            failure_ = std::current_exception();
            throw;
        }
    });
    queued_.notify_one();
    return queue_.back().get_future();
}

void Mover::serve(const std::stop_token& stop) {
    c10::OptionalStreamGuard ownStream;
    if (!device_.is_cpu()) {
        ownStream.reset_stream(c10::impl::VirtualGuardImpl(device_.type()).getStreamFromGlobalPool(device_));
    }
    std::unique_lock lock(mutex_);
    while (queued_.wait(lock, stop, [this] { return !queue_.empty(); })) {
        std::packaged_task<void()> task = std::move(queue_.front());
        queue_.pop_front();
        lock.unlock();
        task();
        lock.lock();
    }
}

}  // namespace wavtune
