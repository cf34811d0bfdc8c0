#pragma once

#include "core/base/reporter.h"
#include "core/eval/transcript/recordings.h"
#include "core/launch/job/job.h"
#include "core/train/run/predictions.h"

namespace wavtune::launch {

/// Checks the options, fetches the model, reads the data and chooses the vocabulary, so that every fault that
/// can show before step 1 does. It changes nothing in the run folder.
Job prepareJob(config::Options options, Reporter& reporter);

/// A job that evaluates the options' model on recordings without transcripts.
Job prepareTranscription(const config::Options& options, const std::vector<eval::Recording>& recordings,
                         Reporter& reporter);

/// For each of the job's clips, its place among the predictions; empty if it could not be decoded.
std::vector<std::optional<int64_t>> placesAmong(const std::vector<train::Prediction>& predictions,
                                                const Job& job);

}  // namespace wavtune::launch
