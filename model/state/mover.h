#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

#include <c10/core/Device.h>

namespace wavtune {

/// Makes copies on a thread, and on an accelerator a stream, of its own, so that they overlap the compute.
class Mover {
public:
    explicit Mover(c10::Device device);

    /// `copy` runs after the copies before it, and after all that the device has been given so far. It must
    /// block until its data has arrived. Once one has thrown, so do all later ones.
    std::future<void> start(std::function<void()> copy);

private:
    void serve(const std::stop_token& stop);

    c10::Device device_;
    std::exception_ptr failure_;
    std::mutex mutex_;
    std::condition_variable_any queued_;
    std::deque<std::packaged_task<void()>> queue_;
    std::jthread thread_;  // Last, so that it stops before the rest is destroyed.
};

}  // namespace wavtune
