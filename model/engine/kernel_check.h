#pragma once

#include "core/launch/workers/findings.h"
#include "core/speech/network/model_config.h"
#include "model/device/backend.h"

namespace wavtune {

/// Runs each kernel that `kernels` has, forward and backward, at the model's sizes and in that compute dtype,
/// and compares every value with the reference's in fp32 on the CPU. Gives a check for each, under its name
/// in the table. Throws if a kernel faults the GPU's context.
std::vector<launch::Check> checkKernels(const KernelTable& kernels, Backend& backend,
                                        const speech::ModelConfig& config, at::ScalarType type);

}  // namespace wavtune
