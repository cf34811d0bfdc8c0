#include "tests/stand_ins/accelerator/device.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/CPUAllocator.h>
#include <torch/library.h>

#include "tests/stand_ins/accelerator/allocator.h"
#include "tests/stand_ins/accelerator/copies.h"
#include "tests/stand_ins/accelerator/operators.h"

namespace wavtune::simulated {
namespace {

const c10::Device kDevice(c10::kPrivateUse1, 0);
constexpr c10::DispatchKeySet kKeys(c10::DispatchKey::PrivateUse1);

/// An event is the VectorClock of its stream when it was last recorded.
struct DeviceGuard : c10::impl::DeviceGuardImplInterface {
    c10::DeviceType type() const override { return kDevice.type(); }
    c10::Device exchangeDevice(c10::Device) const override { return kDevice; }
    c10::Device getDevice() const override { return kDevice; }
    void setDevice(c10::Device) const override {}
    void uncheckedSetDevice(c10::Device) const noexcept override {}
    c10::DeviceIndex deviceCount() const noexcept override { return 1; }

    c10::Stream getStream(c10::Device) const override { return streamOf(currentStream()); }
    c10::Stream getDefaultStream(c10::Device) const override { return streamOf(kDefaultStream); }
    c10::Stream getNewStream(c10::Device, int) const override { return nextOfPool(); }
    c10::Stream getStreamFromGlobalPool(c10::Device, bool) const override { return nextOfPool(); }
    c10::Stream exchangeStream(c10::Stream next) const override {
        return streamOf(std::exchange(currentStream(), next.id()));
    }

    void record(void** event, const c10::Stream& stream, c10::DeviceIndex index,
                c10::EventFlag) const override {
        destroyEvent(std::exchange(*event, new VectorClock(recordEvent(stream.id()))), index);
    }
    void destroyEvent(void* event, c10::DeviceIndex) const noexcept override {
        delete static_cast<VectorClock*>(event);
    }
    void block(void* event, const c10::Stream& stream) const override {
        if (!omitsWait("event")) {
            makeStreamWait(stream.id(), clockOf(event));
        }
    }
    bool queryEvent(void* event) const override { return hasEnded(clockOf(event)); }
    bool queryStream(const c10::Stream& stream) const override { return hasEnded(recordEvent(stream.id())); }
    double elapsedTime(void*, void*, c10::DeviceIndex) const override { return 0; }

    void synchronizeEvent(void* event) const override { waitOnHost("synchronize", clockOf(event)); }
    void synchronizeStream(const c10::Stream& stream) const override {
        waitOnHost("synchronize", recordEvent(stream.id()));
    }
    void synchronizeDevice(c10::DeviceIndex) const override {
        VectorClock all{};
        for (c10::StreamId id = 0; id < kStreamCount; ++id) {
            all[id] = recordEvent(id)[id];
        }
        waitOnHost("synchronize", all);
    }

    void recordDataPtrOnStream(const c10::DataPtr& memory, const c10::Stream& stream) const override {
        recordStream(memory, stream.id());
    }

    static const VectorClock& clockOf(void* event) { return *static_cast<VectorClock*>(event); }
    static c10::Stream streamOf(c10::StreamId id) { return c10::Stream(c10::Stream::UNSAFE, kDevice, id); }
    static c10::Stream nextOfPool() {
        static std::atomic<c10::StreamId> taken = 0;
        return streamOf(kFirstPoolStream + taken++ % (kStreamCount - kFirstPoolStream));
    }
};

struct DeviceHooks : at::PrivateUse1HooksInterface {
    bool isBuilt() const override { return true; }
    bool isAvailable() const override { return true; }
    bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
    at::Allocator* getPinnedMemoryAllocator() const override { return c10::GetCPUAllocator(); }
    const at::Generator& getDefaultGenerator(c10::DeviceIndex) const override {
        return at::detail::getDefaultCPUGenerator();
    }
};

at::Tensor empty(c10::IntArrayRef sizes, std::optional<at::ScalarType> type, std::optional<at::Layout>,
                 std::optional<c10::Device>, std::optional<bool>, std::optional<at::MemoryFormat> format) {
    return at::detail::empty_generic(sizes, &deviceAllocator(), kKeys, c10::dtype_or_default(type), format);
}

at::Tensor emptyStrided(c10::IntArrayRef sizes, c10::IntArrayRef strides, std::optional<at::ScalarType> type,
                        std::optional<at::Layout>, std::optional<c10::Device>, std::optional<bool>) {
    return at::detail::empty_strided_generic(sizes, strides, &deviceAllocator(), kKeys,
                                             c10::dtype_or_default(type));
}

void recordTensorOnStream(at::Tensor& tensor, c10::Stream stream) {
    recordStream(tensor.storage().data_ptr(), stream.id());
}

}  // namespace

c10::Device openDevice() {
    c10::register_privateuse1_backend("simulated");
    at::RegisterPrivateUse1HooksInterface(new DeviceHooks);
    c10::SetAllocator(kDevice.type(), &deviceAllocator());
    static const c10::impl::DeviceGuardImplRegistrar guard(kDevice.type(), new DeviceGuard);

    // These launch nothing.
    static torch::Library kernels(torch::Library::IMPL, "aten", c10::DispatchKey::PrivateUse1, __FILE__,
                                  __LINE__);
    kernels.impl("empty.memory_format", empty);
    kernels.impl("empty_strided", emptyStrided);
    kernels.impl("resize_", at::native::resize_);
    kernels.impl("record_stream", recordTensorOnStream);
    kernels.impl("as_strided", at::native::as_strided_tensorimpl);
    kernels.impl("view", at::native::view);
    kernels.impl("unfold", at::native::unfold);
    kernels.impl("_reshape_alias", at::native::_reshape_alias);
    registerOperators();
    return kDevice;
}

at::Tensor hostAlias(const at::Tensor& tensor) {
    if (tensor.is_cpu()) {
        return tensor;
    }
    TORCH_CHECK(tensor.numel() == 0 || tensor.storage().data() != nullptr,
                "a tensor is used while it has no memory");
    return at::from_blob(
        tensor.data_ptr(), tensor.sizes(), tensor.strides(), [owner = tensor.storage()](void*) {},
        at::TensorOptions(tensor.scalar_type()));
}

bool skipsLargeWork(int64_t values) {
    constexpr int64_t kMostValues = int64_t{128} * 8192;
    static const char* const setting = std::getenv("SIMULATED_SKIPS_LARGE_WORK");
    return values > kMostValues && setting != nullptr && std::string_view(setting) == "1";
}

}  // namespace wavtune::simulated

// For Python, which loads this module with ctypes.

extern "C" void wavtuneOpenSimulatedDevice() {
    wavtune::simulated::openDevice();
}

extern "C" void wavtuneWriteSimulatedCounts() {
    wavtune::simulated::writeCounts();
}
