#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace wavtune {

/// Calls `work` with each index below `count`, on the cores of this process's affinity mask. The calling
/// thread takes part. If calls throw, the exception of the lowest index is rethrown.
void forEachIndex(size_t count, const std::function<void(size_t)>& work);

/// Begins tasks in the order given. Those not begun when it is destroyed are dropped, so make it the last
/// member of whatever they use.
class TaskQueue {
public:
    explicit TaskQueue(int64_t threads) {
        while (std::ssize(threads_) < threads) {
            threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
        }
    }

    template <class Work>
    auto start(Work work) {
        std::packaged_task<std::invoke_result_t<Work>()> task(std::move(work));
        auto result = task.get_future();
        const std::scoped_lock lock(mutex_);
        queue_.emplace_back([own = std::move(task)]() mutable { own(); });
        queued_.notify_one();
        return result;
    }

private:
    void serve(const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (queued_.wait(lock, stop, [this] { return !queue_.empty(); }) && !stop.stop_requested()) {
            std::packaged_task<void()> task = std::move(queue_.front());
            queue_.pop_front();
            lock.unlock();
            task();
            lock.lock();
        }
    }

    std::mutex mutex_;
    std::condition_variable_any queued_;
    std::deque<std::packaged_task<void()>> queue_;
    std::vector<std::jthread> threads_;
};

}  // namespace wavtune
