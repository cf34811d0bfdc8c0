#pragma once

#include "core/data/clips/dataset.h"

namespace wavtune {

/// If a manifest states fewer lengths than this, every header is read anyway.
inline constexpr int64_t kLeastTrustedLengths = 5000;

/// Finds each clip's file and length, and moves the clips that have none to the problems. Lengths come from
/// the headers, or from a large manifest that states them, if a sample of headers agrees with it.
void measureClips(Dataset& dataset, const DataSource& source, Reporter& reporter);

}  // namespace wavtune
