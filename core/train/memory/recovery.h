#pragma once

#include <span>

#include "core/train/batching/partition.h"
#include "core/train/memory/engine_settings.h"

namespace wavtune {

std::vector<Capacity> capacitiesOf(const EngineSettings& settings);

/// Lowers the memory that `settings` need, after `rank` ran out on `passes`: by shorter passes on all ranks,
/// or, if a lone clip was too much, by computing all of `recomputableBlocks` twice. False if neither can
/// help.
bool makeRoom(EngineSettings& settings, size_t rank, const MicroBatches& microBatches,
              std::span<const double> durations, int64_t recomputableBlocks);

}  // namespace wavtune
