#pragma once

#include "core/launch/prepare/job_data.h"

// Test data chooses nothing, unless a recipe or `--choose_on_test_data` says so.
namespace wavtune {

/// Whether the source is the options' test data or, if they name none, is itself named as test data.
bool isTestData(const DataSource& source, const Options& options);

/// The changes to a training run's options by which test data is scored once, and other clips choose the best
/// model: the corpus's validation split, or else a part of the training data.
Json changesThatKeepTestDataApart(Options options, Reporter& reporter);

/// The same rule by the clips instead of the names: evaluation data that is all test data makes way for a
/// holdout. The changed options go into `data.sources.settled`.
void dropEvaluationOnTestClips(JobData& data, const Options& options, Reporter& reporter);

}  // namespace wavtune
