#pragma once

#include "core/commands/doctor/findings.h"
#include "model/distributed/collectives.h"

namespace wavtune {

/// Has every rank check its device's own kernels in each precision, at the sizes of XLSR-53 and of base. A
/// collective.
std::vector<Check> examineKernels(Backend& backend, Collectives& collectives);

}  // namespace wavtune
