#pragma once

#include "core/data/clips/dataset.h"

namespace wavtune {

/// Below this, every header is read, whatever the listing says.
inline constexpr int64_t kLeastTrustedLengths = 5000;

/// Finds each listed clip's file and length, and moves those that have none to the problems. Lengths come
/// from the headers, or from a large listing that states them, if a sample of headers bears it out.
void measureClips(Dataset& dataset, const DataSource& source, Reporter& reporter);

}  // namespace wavtune
