#pragma once

#include "core/launch/prepare/job_data.h"

// Keeps the clips that are scored apart from those that are trained on.
namespace wavtune {

/// Sets aside the evaluation clips that are test data, and the training clips that any set scores. A set that
/// has every training clip is the training data itself, and takes none away.
void keepScoredClipsApart(JobData& data, const Options& options);

/// Marks the scored clips that are still among the training clips.
void markClipsInTraining(JobData& data);

}  // namespace wavtune
