#pragma once

#include "core/plan/plan.h"

namespace wavtune {

/// What a plan was chosen from.
struct PlanGrounds {
    const Options& options;
    const Hardware& hardware;
    DevicePlan plainest;  ///< the first device with nothing sharded, offloaded, recomputed or cut
    int64_t recomputableStages;
    double longestClip;  ///< seconds; 0 if the job does not train
};

/// Fills in the plan's reasons and its shortfall.
void explain(Plan& plan, const PlanGrounds& grounds);

}  // namespace wavtune
