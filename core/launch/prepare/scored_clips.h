#pragma once

#include "core/launch/prepare/job_data.h"

namespace wavtune::launch {

// Test data chooses nothing, unless a recipe or `--choose_on_test_data` says so.

/// Whether the source is the options' test data or, if they name none, is itself named as test data.
bool isTestData(const data::DataSource& source, const config::Options& options);

/// The changes to a training run's options by which test data is scored once, and other clips choose the best
/// model: the corpus's validation split, or else a part of the training data.
Json changesThatKeepTestDataApart(config::Options options, Reporter& reporter);

/// The same rule by the clips instead of the names: evaluation data that is all test data makes way for a
/// holdout. The changed options go into `data.sources.settled`.
void dropEvaluationOnTestClips(JobData& data, const config::Options& options, Reporter& reporter);

// Keeps the clips that are scored apart from those that are trained on.

/// Sets aside the evaluation clips that are test data, and the training clips that any set scores. A set that
/// has every training clip is the training data itself, and takes none away.
void keepScoredClipsApart(JobData& data, const config::Options& options);

/// Marks the scored clips that are still among the training clips.
void markClipsInTraining(JobData& data);

}  // namespace wavtune::launch
