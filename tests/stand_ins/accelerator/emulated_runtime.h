#pragma once

#include <memory>

#include "model/kernels/cuda/gpu_runtime.h"

namespace wavtune::simulated {

/// Builds the source that NVRTC would get with the host's compiler, and runs it in the emulator. The kernels
/// are built with ASan if the process has that loaded. SIMULATED_THREAD_ORDER=reversed turns the order round.
std::unique_ptr<GpuRuntime> openEmulatedRuntime();

}  // namespace wavtune::simulated
