#pragma once

#include "core/train/memory/memory_plan.h"

namespace wavtune::train {

/// makeMemoryPlan(), with the time if the workload trains and the plan fits. That counts the run's
/// multiply-adds, and what it reads and writes. A CPU's rate is measured; a GPU's is assumed from its
/// generation.
MemoryPlan planWithTime(const config::RunSettings& asked, const Workload& workload, const Hardware& hardware);

/// The share of an epoch's operations that the feature cache spares, if it has room for all clips.
double cachedShareOf(const config::RunSettings& asked, const Workload& workload,
                     const EngineSettings& settings);

/// "about 3 min", or on GPUs "3 min, at a guess"
std::string summarise(const RunTime& time);

/// Sentences: the time, and for a long run what would fit into less.
std::vector<std::string> describe(const RunTime& time);

}  // namespace wavtune::train
