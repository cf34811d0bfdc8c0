#include "core/base/parallel.h"

#include <atomic>

#include <tbb/parallel_for.h>

namespace wavtune {

void forEachIndex(size_t count, const std::function<void(size_t)>& work) {
    // TBB would rethrow whichever exception came first, so the same file could give different errors.
    std::mutex mutex;
    std::exception_ptr failure;
    std::atomic<size_t> failedIndex = count;
    tbb::parallel_for(size_t{0}, count, [&](size_t index) {
        try {
            if (index < failedIndex) {
                work(index);
            }
        } catch (...) {
            if (const std::scoped_lock lock(mutex); index < failedIndex) {
                failedIndex = index;
                failure = std::current_exception();
            }
        }
    });
    if (failure) {
        std::rethrow_exception(failure);
    }
}

}  // namespace wavtune
