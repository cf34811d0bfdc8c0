#pragma once

#include "core/train/memory/memory_plan.h"

namespace wavtune::train {

/// What a plan was chosen from.
struct PlanGrounds {
    const config::MemorySettings& asked;
    const Hardware& hardware;
    DevicePlan plainest;  ///< the first device, with no sharding, offload, recomputation or splitting
    int64_t recomputableBlocks;
    double longestClip;  ///< seconds; 0 if the job does not train
};

/// Fills in the plan's reasons and its shortfall.
void explain(MemoryPlan& plan, const PlanGrounds& grounds);

}  // namespace wavtune::train
