#pragma once

#include "core/base/reporter.h"
#include "core/launch/job/job.h"

namespace wavtune {

/// Checks the options, fetches the model, reads the data and chooses the vocabulary, so that every fault that
/// can show before step 1 does. It changes nothing in the run folder.
Job prepareJob(Options options, Reporter& reporter);

/// Fetches the options' model for a job that trains nothing, and gives its clips their labels.
void prepareModelForListening(Job& job, Reporter& reporter);

}  // namespace wavtune
