#pragma once

#include <memory>

#include "model/kernels/cuda/gpu_runtime.h"

namespace wavtune {

/// NVRTC and the driver, for the GPU that is current on this thread.
std::unique_ptr<GpuRuntime> openDriverRuntime();

/// Whether the driver can grow an allocation in place on that GPU. Virtual GPUs often cannot.
bool hasVirtualMemory(int index);

}  // namespace wavtune
