#include <ATen/Context.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>

#include "core/base/error.h"
#include "model/device/backend.h"

namespace wavtune {
namespace {

namespace allocator = c10::cuda::CUDACachingAllocator;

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

    int64_t totalBytes() const override { return memory().second; }

    int64_t framesPerPass(int64_t bytesPerFrame) const override {
        // The rest is for workspaces and fragmentation. Past the cap, a larger pass is no faster.
        constexpr double kUsableShare = 0.7;
        constexpr int64_t kMostFrames = 16'000;
        const auto usable = static_cast<int64_t>(kUsableShare * static_cast<double>(memory().first));
        return std::clamp<int64_t>(usable / bytesPerFrame, 1, kMostFrames);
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

    /// Free and total bytes.
    static std::pair<int64_t, int64_t> memory() {
        size_t free = 0;
        size_t total = 0;
        C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
        return {free, total};
    }

    c10::DeviceIndex index_;
};

}  // namespace
}  // namespace wavtune

wavtune::Backend* wavtuneCreateCudaBackend(int index) {
    return new wavtune::CudaBackend(index);
}
