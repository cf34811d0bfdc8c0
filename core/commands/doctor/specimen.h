#pragma once

#include "core/base/files.h"

namespace wavtune::commands {

/// A small model with seeded random weights, and heads as wide as a real one's, so that it takes the same
/// kernels. It is built like XLS-R if `layerNorm`, else like the base model.
void writeSpecimenModel(const fs::path& folder, bool layerNorm);

/// Synthetic clips of unequal length. Returns their manifest.
fs::path writeSpecimenClips(const fs::path& folder, int64_t count);

}  // namespace wavtune::commands
