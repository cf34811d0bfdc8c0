#include "tests/stand_ins/accelerator/device.h"

#include <fstream>

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <c10/core/CPUAllocator.h>
#include <c10/util/ScopeExit.h>
#include <torch/library.h>

namespace wavtune::simulated {
namespace {

const c10::Device kDevice(c10::kPrivateUse1, 0);
constexpr c10::DispatchKeySet kKeys(c10::DispatchKey::PrivateUse1);

thread_local c10::StreamId currentStream = 0;
thread_local bool isInKernel = false;

struct DeviceAllocator : c10::Allocator {
    c10::DataPtr allocate(size_t bytes) override {
        const auto size = static_cast<int64_t>(bytes);
        TORCH_CHECK_WITH(OutOfMemoryError, size <= meters().limitBytes - meters().heldBytes,
                         "simulated out of memory");
        meters().peakBytes = std::max<int64_t>(meters().peakBytes, meters().heldBytes += size);
        // All bits set is a NaN in every type, so reading what was never written shows.
        auto* block = new std::vector<uint8_t>(bytes, 0xFF);
        return {block->data(), block, release, kDevice};
    }

    void copy_data(void* target, const void* source, size_t bytes) const override {
        default_copy_data(target, source, bytes);
    }

    static void release(void* context) {
        const std::unique_ptr<std::vector<uint8_t>> block(static_cast<std::vector<uint8_t>*>(context));
        meters().heldBytes -= std::ssize(*block);
    }
} deviceAllocator;

struct DeviceGuard : c10::impl::DeviceGuardImplInterface {
    c10::DeviceType type() const override { return kDevice.type(); }
    c10::Device exchangeDevice(c10::Device) const override { return kDevice; }
    c10::Device getDevice() const override { return kDevice; }
    void setDevice(c10::Device) const override {}
    void uncheckedSetDevice(c10::Device) const noexcept override {}
    c10::DeviceIndex deviceCount() const noexcept override { return 1; }

    c10::Stream getStream(c10::Device) const override { return stream(currentStream); }
    c10::Stream getDefaultStream(c10::Device) const override { return stream(0); }
    c10::Stream getStreamFromGlobalPool(c10::Device, bool) const override { return stream(1); }
    c10::Stream exchangeStream(c10::Stream next) const override {
        return stream(std::exchange(currentStream, next.id()));
    }

    void record(void**, const c10::Stream&, c10::DeviceIndex, c10::EventFlag) const override {}
    void block(void*, const c10::Stream&) const override {}
    bool queryEvent(void*) const override { return true; }
    double elapsedTime(void*, void*, c10::DeviceIndex) const override { return 0; }

    static c10::Stream stream(c10::StreamId id) { return c10::Stream(c10::Stream::UNSAFE, kDevice, id); }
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

void countWait() {
    meters().hostWaits += !isInKernel && currentStream == 0 ? 1 : 0;
}

at::Tensor empty(c10::IntArrayRef sizes, std::optional<at::ScalarType> type, std::optional<at::Layout>,
                 std::optional<c10::Device>, std::optional<bool>, std::optional<at::MemoryFormat> format) {
    return at::detail::empty_generic(sizes, &deviceAllocator, kKeys, c10::dtype_or_default(type), format);
}

at::Tensor emptyStrided(c10::IntArrayRef sizes, c10::IntArrayRef strides, std::optional<at::ScalarType> type,
                        std::optional<at::Layout>, std::optional<c10::Device>, std::optional<bool>) {
    return at::detail::empty_strided_generic(sizes, strides, &deviceAllocator, kKeys,
                                             c10::dtype_or_default(type));
}

at::Tensor copyFrom(const at::Tensor& source, const at::Tensor& target, bool nonBlocking) {
    meters().kernels += isInKernel ? 0 : 1;
    if (target.is_cpu() && !nonBlocking) {
        countWait();
    }
    hostAlias(target).copy_(hostAlias(source));
    return target;
}

at::Tensor copyFromAndResize(const at::Tensor& source, const at::Tensor& target) {
    if (target.sizes() != source.sizes()) {
        const at::Tensor fresh = at::empty(source.sizes(), target.options());
        target.unsafeGetTensorImpl()->set_storage_keep_dtype(fresh.storage());
        target.unsafeGetTensorImpl()->set_sizes_and_strides(fresh.sizes(), fresh.strides(), 0);
    }
    return copyFrom(source, target, false);
}

at::Scalar readScalar(const at::Tensor& tensor) {
    countWait();
    return hostAlias(tensor).item();
}

void runOnCpu(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
    for (const c10::IValue& argument : torch::jit::last(*stack, op.schema().arguments().size())) {
        const at::Tensor tensor = argument.isTensor() ? argument.toTensor() : at::Tensor();
        TORCH_CHECK(!tensor.defined() || !tensor.is_cpu() || tensor.dim() == 0, op.schema().name(),
                    " got tensors on two devices");
    }
    const bool wasInKernel = std::exchange(isInKernel, true);
    meters().kernels += wasInKernel ? 0 : 1;
    const auto leave = c10::make_scope_exit([wasInKernel] { isInKernel = wasInKernel; });
    at::native::cpu_fallback(op, stack, /*error_on_views=*/true);
}

}  // namespace

Meters& meters() {
    static Meters all;
    return all;
}

void writeCounts() {
    if (const char* file = std::getenv("SIMULATED_COUNTS")) {
        std::ofstream(file) << R"({"waits": )" << meters().hostWaits << R"(, "kernels": )" << meters().kernels
                            << '}';
    }
}

c10::Device openDevice() {
    c10::register_privateuse1_backend("simulated");
    at::RegisterPrivateUse1HooksInterface(new DeviceHooks);
    c10::SetAllocator(kDevice.type(), &deviceAllocator);
    static const c10::impl::DeviceGuardImplRegistrar guard(kDevice.type(), new DeviceGuard);

    static torch::Library kernels(torch::Library::IMPL, "aten", c10::DispatchKey::PrivateUse1, __FILE__,
                                  __LINE__);
    kernels.impl("empty.memory_format", empty);
    kernels.impl("empty_strided", emptyStrided);
    kernels.impl("_copy_from", copyFrom);
    kernels.impl("_copy_from_and_resize", copyFromAndResize);
    kernels.impl("_local_scalar_dense", readScalar);
    kernels.impl("as_strided", at::native::as_strided_tensorimpl);
    kernels.impl("view", at::native::view);
    kernels.impl("unfold", at::native::unfold);
    kernels.impl("_reshape_alias", at::native::_reshape_alias);
    // ATen would otherwise take these apart, or look for a kernel that is not there.
    for (const char* name :
         {"convolution", "convolution_backward", "native_layer_norm", "_foreach_add_.List"}) {
        kernels.impl(name, torch::CppFunction::makeFromBoxedFunction<runOnCpu>());
    }
    static torch::Library others(torch::Library::IMPL, "_", c10::DispatchKey::PrivateUse1, __FILE__,
                                 __LINE__);
    others.fallback(torch::CppFunction::makeFromBoxedFunction<runOnCpu>());
    return kDevice;
}

at::Tensor hostAlias(const at::Tensor& tensor) {
    if (tensor.is_cpu()) {
        return tensor;
    }
    return at::from_blob(
        tensor.data_ptr(), tensor.sizes(), tensor.strides(), [owner = tensor.storage()](void*) {},
        at::TensorOptions(tensor.scalar_type()));
}

}  // namespace wavtune::simulated
