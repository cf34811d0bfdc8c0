#include "model/device/host_allocator.h"

#include <atomic>
#include <climits>

#include <c10/core/CPUAllocator.h>
#include <malloc.h>
#include <sys/mman.h>

namespace wavtune {
namespace {

std::atomic<int64_t> heldBytes = 0;
std::atomic<int64_t> peakBytes = 0;
std::atomic<int64_t> limitBytes = INT64_MAX;

/// Fewer page faults when a buffer is first touched, and fewer TLB misses in the matmuls.
void preferHugePages(uint8_t* block, size_t bytes) {
    constexpr size_t kPage = 4096;
    constexpr size_t kHugePage = size_t{2} << 20;
    if (bytes >= kHugePage) {
        const size_t intoPage = reinterpret_cast<uintptr_t>(block) % kPage;
        madvise(block - intoPage, bytes + intoPage, MADV_HUGEPAGE);
    }
}

/// Aligns by hand, because glibc's memalign leaves slivers that keep freed blocks from being reused. The byte
/// before the data says how far back its block starts.
class CountingAllocator : public c10::Allocator {
public:
    c10::DataPtr allocate(size_t bytes) override {
        const bool isAllowed = static_cast<int64_t>(bytes) <= limitBytes - heldBytes;
        auto* block = static_cast<uint8_t*>(isAllowed ? std::malloc(bytes + kAlignment) : nullptr);
        TORCH_CHECK_WITH(OutOfMemoryError, block != nullptr, "cannot allocate ", bytes, " bytes");
        preferHugePages(block, bytes);
        const int64_t held = heldBytes += static_cast<int64_t>(malloc_usable_size(block));
        for (int64_t peak = peakBytes; peak < held && !peakBytes.compare_exchange_weak(peak, held);) {
        }
        const auto shift = static_cast<uint8_t>(kAlignment - reinterpret_cast<uintptr_t>(block) % kAlignment);
        block[shift - 1] = shift;
        return {block + shift, block + shift, release, c10::Device(c10::kCPU)};
    }

    c10::DeleterFnPtr raw_deleter() const override { return release; }

    void copy_data(void* target, const void* source, size_t bytes) const override {
        default_copy_data(target, source, bytes);
    }

private:
    static constexpr size_t kAlignment = 64;

    static void release(void* data) {
        if (auto* aligned = static_cast<uint8_t*>(data)) {
            uint8_t* block = aligned - aligned[-1];
            heldBytes -= static_cast<int64_t>(malloc_usable_size(block));
            std::free(block);
        }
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

void limitHostBytes(int64_t bytes) {
    limitBytes = bytes;
}

int64_t takeHostPeakBytes() {
    return peakBytes.exchange(heldBytes);
}

}  // namespace wavtune
