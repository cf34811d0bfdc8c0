#pragma once

#include <chrono>
#include <cstdint>
#include <memory>

#include <c10/core/Device.h>
#include <c10/util/intrusive_ptr.h>

#include "model/kernels/cuda/gpu_runtime.h"

namespace c10d {
class Backend;
class Store;
}  // namespace c10d

namespace wavtune {

/// All that differs between a CPU rank and a GPU rank. Everything else is written once.
class Backend {
public:
    virtual ~Backend() = default;

    virtual c10::Device device() const = 0;

    /// The most bytes that tensors have held since the last call.
    virtual int64_t takePeakBytes() = 0;
    virtual int64_t totalBytes() const = 0;

    /// Has tensors run out of memory past this many bytes.
    virtual void limitMemory(int64_t bytes) = 0;

    /// Floats in host memory that the device can copy to and from while it computes.
    virtual at::Tensor allocatePinned(int64_t count) = 0;

    /// What compiles and launches our kernels; null for a CPU.
    virtual GpuRuntime* gpuRuntime() = 0;

    /// Joins the other ranks, over Gloo or NCCL.
    virtual c10::intrusive_ptr<c10d::Backend> connect(const c10::intrusive_ptr<c10d::Store>& store, int rank,
                                                      int worldSize, std::chrono::milliseconds timeout) = 0;
};

/// Takes an equal share, for one of `worldSize` ranks, of the cores that this process may use.
std::unique_ptr<Backend> openCpuBackend(int worldSize);

/// Loads the CUDA module and takes the visible GPU of that index. It must come before any use of ATen, which
/// looks for CUDA only once.
std::unique_ptr<Backend> openCudaBackend(int index);

}  // namespace wavtune

/// The CUDA module's one entry point. The caller owns the result.
extern "C" wavtune::Backend* wavtuneCreateCudaBackend(int index);
