#include "model/device/host_allocator.h"

#include <atomic>
#include <climits>

#include <c10/core/CPUAllocator.h>
#include <malloc.h>

namespace wavtune {
namespace {

std::atomic<int64_t> heldBytes = 0;
std::atomic<int64_t> peakBytes = 0;

class CountingAllocator : public c10::Allocator {
public:
    c10::DataPtr allocate(size_t bytes) override {
        // Aligned by hand: glibc's memalign leaves slivers that keep freed blocks from being reused.
        constexpr size_t kAlignment = 64;
        size_t space = bytes + kAlignment;
        void* block = std::malloc(space);
        TORCH_CHECK_WITH(OutOfMemoryError, block != nullptr, "cannot allocate ", bytes, " bytes");
        const int64_t held = heldBytes += static_cast<int64_t>(malloc_usable_size(block));
        for (int64_t peak = peakBytes; peak < held && !peakBytes.compare_exchange_weak(peak, held);) {
        }
        void* data = block;
        return {std::align(kAlignment, bytes, data, space), block, release, c10::Device(c10::kCPU)};
    }

    void copy_data(void* target, const void* source, size_t bytes) const override {
        default_copy_data(target, source, bytes);
    }

private:
    static void release(void* block) {
        heldBytes -= static_cast<int64_t>(malloc_usable_size(block));
        std::free(block);
    }
};

}  // namespace

void installHostAllocator() {
    // By default glibc hands each large block back to the kernel, and the next one is faulted in page by
    // page.
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    static CountingAllocator allocator;
    c10::SetCPUAllocator(&allocator, /*priority=*/1);
}

int64_t takeHostPeakBytes() {
    return peakBytes.exchange(heldBytes);
}

}  // namespace wavtune
