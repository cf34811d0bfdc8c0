#pragma once

#include <span>

#include "core/train/batching/partition.h"
#include "core/train/memory/engine_settings.h"

namespace wavtune {

std::vector<Capacity> capacitiesOf(const EngineSettings& settings);

/// Lowers the memory that `settings` need, after `rank` ran out of memory on `microBatches`. It shortens the
/// micro-batches on all ranks or, if a single clip was too large, recomputes all `recomputableBlocks`.
/// Returns false if neither can help.
bool makeRoom(EngineSettings& settings, size_t rank, const MicroBatches& microBatches,
              std::span<const double> durations, int64_t recomputableBlocks);

}  // namespace wavtune
