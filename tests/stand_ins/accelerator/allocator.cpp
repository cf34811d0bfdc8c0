#include "tests/stand_ins/accelerator/allocator.h"

#include <cstring>

#include <sys/mman.h>

#include "tests/stand_ins/accelerator/device.h"
#include "tests/stand_ins/accelerator/streams.h"

namespace wavtune::simulated {
namespace {

class Allocation {
public:
    explicit Allocation(size_t bytes) : bytes_(bytes) {
        const auto size = static_cast<int64_t>(bytes);
        TORCH_CHECK_WITH(OutOfMemoryError, size <= meters().limitBytes - meters().heldBytes,
                         "simulated out of memory");
        if (isMapped_) {
            data_ = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            TORCH_CHECK(data_ != MAP_FAILED, "cannot map ", bytes, " bytes");
        } else {
            // All bits set is a NaN in every type, so reading what was never written shows.
            data_ = std::memset(operator new(bytes, kAlignment), 0xFF, bytes);
        }
        meters().peakBytes = std::max<int64_t>(meters().peakBytes, meters().heldBytes += size);
    }

    Allocation(const Allocation&) = delete;
    Allocation& operator=(const Allocation&) = delete;

    ~Allocation() {
        const auto begin = reinterpret_cast<uintptr_t>(data_);
        enqueueFree({begin, begin + bytes_}, stream_, recorded_);
        meters().heldBytes -= static_cast<int64_t>(bytes_);
        if (isMapped_) {
            munmap(data_, bytes_);
        } else {
            operator delete(data_, kAlignment);
        }
    }

    void* data() const { return data_; }
    void record(c10::StreamId stream) { recorded_.set(stream); }

    static void release(void* context) { delete static_cast<Allocation*>(context); }

private:
    static constexpr std::align_val_t kAlignment{256};  // as cudaMalloc's

    size_t bytes_;
    /// Mapped pages hold zeros, and cost nothing until they are touched.
    bool isMapped_ = skipsLargeWork(INT64_MAX);
    void* data_ = nullptr;
    c10::StreamId stream_ = currentStream();
    StreamSet recorded_;
};

struct DeviceAllocator : c10::Allocator {
    c10::DataPtr allocate(size_t bytes) override {
        const c10::Device device(c10::kPrivateUse1, 0);
        if (bytes == 0) {
            return {nullptr, device};
        }
        auto* allocation = new Allocation(bytes);
        return {allocation->data(), allocation, Allocation::release, device};
    }

    void copy_data(void* target, const void* source, size_t bytes) const override {
        default_copy_data(target, source, bytes);
    }
};

}  // namespace

Meters& meters() {
    static Meters all;
    return all;
}

c10::Allocator& deviceAllocator() {
    static DeviceAllocator allocator;
    return allocator;
}

void recordStream(const c10::DataPtr& memory, c10::StreamId stream) {
    if (auto* allocation = memory.cast_context<Allocation>(Allocation::release)) {
        allocation->record(stream);
    }
}

}  // namespace wavtune::simulated
