#pragma once

#include "core/launch/workers/findings.h"
#include "core/launch/workers/worker_group.h"
#include "core/platform/devices/devices.h"

namespace wavtune::commands {

/// A small model with seeded random weights, and heads as wide as a real one's, so that it takes the same
/// kernels. It is built like XLS-R if `layerNorm`, else like the base model.
void writeSpecimenModel(const fs::path& folder, bool layerNorm);

/// Synthetic clips of unequal length. Returns their manifest.
fs::path writeSpecimenClips(const fs::path& folder, int64_t count);

/// Makes one update of a small random model on `devices`, in several ways, and compares each
/// with that of one CPU rank in fp32. They are ordinary runs with these `--kernels`, in a temporary folder.
std::vector<launch::Check> compareUpdates(const std::vector<platform::Device>& devices,
                                          const std::string& kernels, launch::WorkerListener& listener);

}  // namespace wavtune::commands
