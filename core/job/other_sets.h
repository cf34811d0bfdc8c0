#pragma once

#include "core/job/job.h"

namespace wavtune {

/// Reads `--eval_sets` and the test data into the job, whose vocabulary or classes must be settled.
void readOtherSets(Job& job, Reporter& reporter);

}  // namespace wavtune
