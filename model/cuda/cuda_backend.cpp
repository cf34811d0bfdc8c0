#include <ATen/Context.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/AllocatorConfig.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>

#include "core/base/error.h"
#include "model/cuda/driver_runtime.h"
#include "model/device/backend.h"

namespace wavtune {
namespace {

namespace allocator = c10::cuda::CUDACachingAllocator;

/// What holds for any GPU. It must come before ATen first uses one.
void configureLibraries() {
    // Nothing here needs cuDNN. Its attention, which ATen prefers from the H100 on, plans anew for each
    // length.
    at::globalContext().setUserEnabledCuDNN(false);
    at::globalContext().setSDPUseCuDNN(false);
    // Some containers turn TF32 on, which would round the operands of fp32 matmuls to ten bits.
    at::globalContext().setAllowTF32CuBLAS(false);
    // Each micro-batch has other sizes, which would fragment fixed segments. A user's own settings stand.
    if (std::getenv("PYTORCH_ALLOC_CONF") == nullptr && std::getenv("PYTORCH_CUDA_ALLOC_CONF") == nullptr) {
        c10::CachingAllocator::setAllocatorSettings("expandable_segments:True");
    }
    // NCCL's kernels go before the backward pass's, or they could not overlap it.
    setenv("TORCH_NCCL_HIGH_PRIORITY", "1", /*replace=*/0);
    // NCCL would allocate at the first use of each algorithm, when a micro-batch may have taken the memory.
    setenv("NCCL_RUNTIME_CONNECT", "0", /*replace=*/0);
}

class CudaBackend : public Backend {
public:
    explicit CudaBackend(int index) : index_(static_cast<c10::DeviceIndex>(index)) {
        configureLibraries();
        int count = 0;
        if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess || index >= count) {
            throw InputError(
                "CUDA cannot use the chosen GPUs ({}); check that the driver supports CUDA {}, or use "
                "--devices cpu",
                status == cudaSuccess ? "one is not visible" : cudaGetErrorString(status),
                CUDART_VERSION / 1000);
        }
        if (!hasVirtualMemory(index)) {
            c10::CachingAllocator::setAllocatorSettings("expandable_segments:False");
        }
        // Before anything else touches CUDA, or every rank would also open a context on the first GPU.
        c10::cuda::set_device(index_);
        at::globalContext().lazyInitDevice(c10::kCUDA);
        runtime_ = openDriverRuntime();
    }

    c10::Device device() const override { return {c10::kCUDA, index_}; }

    int64_t takePeakBytes() override {
        const int64_t peak = allocator::getDeviceStats(index_).allocated_bytes[kAllPools].peak;
        allocator::resetPeakStats(index_);
        return peak;
    }

    int64_t totalBytes() const override {
        size_t free = 0;
        size_t total = 0;
        C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
        return static_cast<int64_t>(total);
    }

    void limitMemory(int64_t bytes) override {
        // The allocator counts its cached blocks too, and frees them before it gives up.
        allocator::setMemoryFraction(
            std::min(1.0, static_cast<double>(bytes) / static_cast<double>(totalBytes())), index_);
    }

    /// Not by ATen's host allocator, which rounds each size up to a power of two.
    at::Tensor allocatePinned(int64_t count) override {
        void* data = nullptr;
        C10_CUDA_CHECK(cudaHostAlloc(&data, count * sizeof(float), cudaHostAllocDefault));
        return at::from_blob(
            data, {count}, [](void* block) { cudaFreeHost(block); }, at::TensorOptions(at::kFloat));
    }

    GpuRuntime* gpuRuntime() override { return runtime_.get(); }

    c10::intrusive_ptr<c10d::Backend> connect(const c10::intrusive_ptr<c10d::Store>& store, int rank,
                                              int worldSize, std::chrono::milliseconds timeout) override {
        auto options = c10d::ProcessGroupNCCL::Options::create();
        options->timeout = timeout;
        auto group = c10::make_intrusive<c10d::ProcessGroupNCCL>(store, rank, worldSize, options);
        // Now, so that NCCL's buffers are allocated before micro-batches are sized by the free memory.
        group->eagerConnectSingleDevice(device());
        return group;
    }

private:
    static constexpr auto kAllPools = static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE);

    c10::DeviceIndex index_;
    std::unique_ptr<GpuRuntime> runtime_;
};

}  // namespace
}  // namespace wavtune

wavtune::Backend* wavtuneCreateCudaBackend(int index) {
    return new wavtune::CudaBackend(index);
}
