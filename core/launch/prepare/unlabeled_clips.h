#pragma once

#include "core/base/reporter.h"
#include "core/launch/job/job.h"

namespace wavtune::launch {

/// The utterances of `--unlabeled_file`, less those that overlap a clip that the job trains or is scored on.
/// If they last more than `mostSeconds`, the seed picks that much. Throws InputError if the job cannot
/// self-train, or none is left.
std::vector<data::Clip> unlabeledClipsOf(const Job& job, double mostSeconds, Reporter& reporter);

}  // namespace wavtune::launch
