#include "model/cuda/driver_runtime.h"

#include <map>

#include <ATen/DynamicLibrary.h>
#include <ATen/ops/_efficient_attention_forward.h>
#include <ATen/ops/_flash_attention_forward.h>
#include <c10/cuda/CUDAStream.h>
#include <cuda.h>
#include <fmt/core.h>
#include <nvtx3/nvToolsExt.h>

#include "model/cuda/nvrtc.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member of that name.
#define WAVTUNE_DRIVER_FUNCTION(f) decltype(&::f) f = reinterpret_cast<decltype(&::f)>(library.sym(#f))

namespace wavtune {
namespace {

/// Looked up at run time, so that the module also builds and loads on a machine without a driver.
struct Driver {
    at::DynamicLibrary library{"libcuda.so.1", nullptr, /*leak_handle=*/true};
    WAVTUNE_DRIVER_FUNCTION(cuDeviceGet);
    WAVTUNE_DRIVER_FUNCTION(cuDeviceGetAttribute);
    WAVTUNE_DRIVER_FUNCTION(cuGetErrorString);
    WAVTUNE_DRIVER_FUNCTION(cuLaunchKernel);
    WAVTUNE_DRIVER_FUNCTION(cuModuleGetFunction);
    WAVTUNE_DRIVER_FUNCTION(cuModuleLoadData);
    WAVTUNE_DRIVER_FUNCTION(cuOccupancyMaxActiveBlocksPerMultiprocessor);
};

const Driver& driver() {
    static const Driver loaded;
    return loaded;
}

/// Throws with ATen's wording, by which a worker recognises a fault of its GPU.
void requireSuccess(CUresult status) {
    if (status == CUDA_SUCCESS) {
        return;
    }
    const char* text = nullptr;
    driver().cuGetErrorString(status, &text);
    const std::string message = fmt::format("CUDA error: {}", text != nullptr ? text : "unknown error");
    TORCH_CHECK_WITH(OutOfMemoryError, status != CUDA_ERROR_OUT_OF_MEMORY, message);
    TORCH_CHECK(false, message);
}

int attributeOf(int index, CUdevice_attribute attribute) {
    CUdevice device = 0;
    int value = 0;
    requireSuccess(driver().cuDeviceGet(&device, index));
    requireSuccess(driver().cuDeviceGetAttribute(&value, attribute, device));
    return value;
}

at::Tensor attendWithFlash(const Attention& call) {
    const auto& [qkv, clips, dropout] = call;
    const auto results = at::_flash_attention_forward(qkv[0], qkv[1], qkv[2], clips.starts, clips.starts,
                                                      clips.longest(), clips.longest(), dropout.rate,
                                                      /*is_causal=*/false, /*return_debug_mask=*/false);
    return std::get<0>(results).flatten(1);
}

at::Tensor attendEfficiently(const Attention& call) {
    const auto& [qkv, clips, dropout] = call;
    const auto results = at::_efficient_attention_forward(
        qkv[0].unsqueeze(0), qkv[1].unsqueeze(0), qkv[2].unsqueeze(0), /*bias=*/{}, clips.starts,
        clips.starts, clips.longest(), clips.longest(), dropout.rate, /*custom_mask_type=*/0,
        /*compute_log_sumexp=*/qkv[0].requires_grad());
    return std::get<0>(results).reshape({qkv[0].size(0), -1});
}

class DriverRuntime : public GpuRuntime {
public:
    int architecture() const override { return architecture_; }
    std::string target() const override { return fmt::format("{} sm_{}", describeNvrtc(), architecture_); }

    std::string compile(const std::string& source) const override {
        Compiled compiled;
        wavtuneCompileCuda(source, architecture_, compiled);
        return compiled.cubin;
    }

    /// Each binary is loaded once, and stays until the process ends.
    void* load(const std::string& binary, const char* kernelName) override {
        synchronize();  // Also makes the context current, which the driver's own calls do not.
        CUmodule& loaded = modules_[binary];
        if (loaded == nullptr) {
            requireSuccess(driver().cuModuleLoadData(&loaded, binary.data()));
        }
        CUfunction function = nullptr;
        requireSuccess(driver().cuModuleGetFunction(&function, loaded, kernelName));
        return function;
    }

    int residentBlocks(void* function, int threads) const override {
        int& blocks = blocksPerMultiprocessor_[{function, threads}];
        if (blocks == 0) {
            requireSuccess(driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &blocks, static_cast<CUfunction>(function), threads, /*dynamicSMemSize=*/0));
        }
        return blocks * multiprocessors_;
    }

    void launch(const KernelLaunch& launch) override {
        void* arguments = launch.arguments;
        requireSuccess(driver().cuLaunchKernel(static_cast<CUfunction>(launch.function), launch.grid[0],
                                               launch.grid[1], launch.grid[2], launch.threads, 1, 1,
                                               /*sharedMemBytes=*/0, c10::cuda::getCurrentCUDAStream(index_),
                                               &arguments, nullptr));
    }

    void synchronize() override { c10::cuda::getCurrentCUDAStream(index_).synchronize(); }

    at::Tensor attend(PackedAttention kernel, const Attention& call) const override {
        return kernel == PackedAttention::Flash ? attendWithFlash(call) : attendEfficiently(call);
    }

    void pushRange(const char* name) override { nvtxRangePushA(name); }
    void popRange() override { nvtxRangePop(); }

private:
    c10::DeviceIndex index_ = c10::cuda::current_device();
    int architecture_ = 10 * attributeOf(index_, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                        attributeOf(index_, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    int multiprocessors_ = attributeOf(index_, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    std::map<std::string, CUmodule> modules_;  ///< by their binary
    mutable std::map<std::pair<void*, int>, int> blocksPerMultiprocessor_;
};

}  // namespace

std::unique_ptr<GpuRuntime> openDriverRuntime() {
    return std::make_unique<DriverRuntime>();
}

bool hasVirtualMemory(int index) {
    return attributeOf(index, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) != 0;
}

}  // namespace wavtune
