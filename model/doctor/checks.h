#pragma once

#include "core/launch/workers/findings.h"
#include "model/distributed/collectives.h"

namespace wavtune {

/// One all-reduce, large enough to take the path that gradients take. Throws if its sum is wrong.
void requireRightAllReduce(Collectives& collectives, c10::Device device);

/// Times an all-reduce, and if `thorough` checks the result of every collective on every rank.
launch::CollectiveFindings examineCollectives(Collectives& collectives, c10::Device device, bool thorough);

/// Has every rank check its device's own kernels in each precision, at the sizes of XLSR-53 and of base. A
/// collective.
std::vector<launch::Check> examineKernels(Backend& backend, Collectives& collectives);

}  // namespace wavtune
