#pragma once

#include "core/launch/job/job.h"

namespace wavtune::launch {

/// Takes over what HF's Trainer has left in the job's `weightsFolder`: the step, the log and the vocabulary.
void adoptHfCheckpoint(Job& job);

/// Once the job's network is settled: takes over the optimizer's step counts, or warns that there are none.
void adoptHfOptimizer(Job& job, Reporter& reporter);

/// Adam's moments in the checkpoint that the job resumes, whoever wrote it, under the names of
/// kOptimizerFile.
std::unique_ptr<speech::WeightStore> openMoments(const Job& job);

}  // namespace wavtune::launch
