#pragma once

#include "core/base/reporter.h"
#include "core/speech/network/model_config.h"
#include "model/device/backend.h"

namespace wavtune {

/// The device's own kernels, unchecked. The entries that it has none for are empty.
KernelTable ownKernelsOf(Backend& backend);

/// `own`, with the reference's kernels for its empty entries.
KernelTable filledFromReference(const KernelTable& own);

/// The table for a run whose matmuls are in `type`: the device's own kernels, and ATen's for the rest. On a
/// GPU each of its own is checked first, and one that fails is replaced, with a warning. Throws if one faults
/// the context.
KernelTable chooseKernels(Backend& backend, const speech::ModelConfig& config, at::ScalarType type,
                          Reporter& reporter);

}  // namespace wavtune
