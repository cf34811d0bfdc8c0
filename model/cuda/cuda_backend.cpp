#include <ATen/Context.h>
#include <ATen/ops/_efficient_attention_forward.h>
#include <ATen/ops/_flash_attention_forward.h>
#include <ATen/ops/from_blob.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>

#include "core/base/error.h"
#include "model/device/backend.h"

namespace wavtune {
namespace {

namespace allocator = c10::cuda::CUDACachingAllocator;

constexpr int64_t kHeadWidthMultiple = 8;

at::Tensor attendWithFlash(const at::Tensor& qkv, const Packing& clips, int64_t heads,
                           const Dropout& dropout) {
    const auto parts = qkv.view({qkv.size(0), 3, heads, -1}).unbind(1);
    const auto results = at::_flash_attention_forward(
        parts[0], parts[1], parts[2], clips.starts, clips.starts, clips.longest(), clips.longest(),
        dropout.rate, /*is_causal=*/false, /*return_debug_mask=*/false);
    return std::get<0>(results).reshape({qkv.size(0), -1});
}

at::Tensor attendEfficiently(const at::Tensor& qkv, const Packing& clips, int64_t heads,
                             const Dropout& dropout) {
    const auto parts = qkv.view({1, qkv.size(0), 3, heads, -1}).unbind(2);
    const auto results = at::_efficient_attention_forward(
        parts[0], parts[1], parts[2], /*bias=*/{}, clips.starts, clips.starts, clips.longest(),
        clips.longest(), dropout.rate, /*custom_mask_type=*/0,
        /*compute_log_sumexp=*/qkv.requires_grad());
    return std::get<0>(results).reshape({qkv.size(0), -1});
}

class CudaBackend : public Backend {
public:
    explicit CudaBackend(int index) : index_(static_cast<c10::DeviceIndex>(index)) {
        int count = 0;
        if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess || index >= count) {
            throw InputError(
                "CUDA cannot use the chosen GPUs ({}); check that the driver supports CUDA {}, or use "
                "--devices cpu",
                status == cudaSuccess ? "one is not visible" : cudaGetErrorString(status),
                CUDART_VERSION / 1000);
        }
        // Before anything else touches CUDA, or every rank would also open a context on the first GPU.
        c10::cuda::set_device(index_);
        at::globalContext().lazyInitDevice(c10::kCUDA);
        // cuDNN would round the positional conv's inputs to ten bits, and results would differ from a CPU's.
        at::globalContext().setAllowTF32CuDNN(false);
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

    std::vector<AttentionKernel> attentionKernels(at::ScalarType type, bool withDropout) const override {
        int major = 0;
        C10_CUDA_CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index_));
        std::vector<AttentionKernel> kernels;
        if (type != at::kFloat && major >= 8) {
            kernels.push_back({"FlashAttention", attendWithFlash, kHeadWidthMultiple});
        }
        // Given packed clips, this one draws other dropout masks backward than forward.
        if (!withDropout) {
            kernels.push_back({"memory-efficient attention", attendEfficiently, kHeadWidthMultiple});
        }
        return kernels;
    }

    c10::intrusive_ptr<c10d::Backend> connect(const c10::intrusive_ptr<c10d::Store>& store, int rank,
                                              int ranks, std::chrono::milliseconds timeout) override {
        auto options = c10d::ProcessGroupNCCL::Options::create();
        options->timeout = timeout;
        auto group = c10::make_intrusive<c10d::ProcessGroupNCCL>(store, rank, ranks, options);
        // Now, so that NCCL's buffers are allocated before passes are sized by the free memory.
        group->eagerConnectSingleDevice(device());
        return group;
    }

private:
    static constexpr auto kAllPools = static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE);

    c10::DeviceIndex index_;
};

}  // namespace
}  // namespace wavtune

wavtune::Backend* wavtuneCreateCudaBackend(int index) {
    return new wavtune::CudaBackend(index);
}
