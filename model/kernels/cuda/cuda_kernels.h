#pragma once

#include "core/base/files.h"
#include "model/kernels/cuda/gpu_runtime.h"

/// The GPU's own kernels: the `.cu` files of this folder, and the host code that launches them.
namespace wavtune::cuda {

/// The entries that have nothing better than the reference are empty. Compiled kernels are kept in
/// `binaryFolder`. `runtime` must outlive the table.
KernelTable ownKernels(GpuRuntime& runtime, const fs::path& binaryFolder);

}  // namespace wavtune::cuda
