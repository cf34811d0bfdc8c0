#pragma once

#include "core/launch/job/job.h"

namespace wavtune {

inline constexpr std::string_view kTrainedClipsFile = "trained_clips.bin";

/// Notes in the run folder which clips its models are trained on, and which its starting model was. The file
/// holds only hashes. A job that does not train writes none.
void recordTrainedClips(const Job& job);

/// Marks the job's scored clips that an earlier run trained its model on, and warns of each set that has
/// marked clips. The texts must be normalised.
void markTrainedClips(Job& job, Reporter& reporter);

}  // namespace wavtune
