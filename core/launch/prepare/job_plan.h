#pragma once

#include "core/launch/job/job.h"
#include "core/train/memory/memory_plan.h"

namespace wavtune::launch {

/// The options' model and clips, without fetching or opening any weights.
train::Workload surveyWorkload(const config::Options& options, Reporter& reporter);

/// Sets the job's devices, and which program runs it. Throws InputError if that needs a LibTorch that is
/// missing.
void chooseWorkers(Job& job, Reporter& reporter);

/// Decides the job's engine settings and says what they are. A resumed run keeps its precision, and on the
/// same devices and hardware options also the rest. Throws InputError if nothing fits.
void planMemory(Job& job, Reporter& reporter);

}  // namespace wavtune::launch
