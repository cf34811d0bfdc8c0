#pragma once

#include "core/base/reporter.h"
#include "core/launch/job/job.h"

// What a run decides when it begins, and a resume cannot change: its model, seed, updates and training data.
namespace wavtune::launch {

/// The devices that HF's per-device batch flags count: those of `--devices`, or the assumed ones.
int64_t batchDevicesOf(const config::Options& options);

/// What the options come to, for training clips of these lengths.
train::BatchPlan askedBatchPlan(const config::Options& options, const std::vector<double>& durations);

/// For a run that begins, or is taken over from HF. Its state and its options then both hold the result.
void fixSettings(Job& job);

/// For a run that resumes. Gives the options the checkpoint's values, so that `run.json` and the model card
/// tell what was used.
void restoreFixedSettings(Job& job, Reporter& reporter);

/// Throws InputError if the texts or the audio are not those that the checkpoint was trained on.
/// With `holdsOutUnasked`, it blames the holdout that has replaced test data as evaluation data.
void requireSameTrainingData(Job& job, bool holdsOutUnasked);

}  // namespace wavtune::launch
