#pragma once

#include "core/launch/job/job.h"
#include "core/train/run/predictions.h"

namespace wavtune::launch {

/// The most of a round's audio that has pseudo-labels. The rest is transcribed clips, repeated if need be.
inline constexpr double kPseudoLabelledShare = 0.75;

/// Keeps those of the predictions for `job.unlabeled` that the model is surest of, as the round's manifest.
/// Returns a sentence that says how many.
std::string savePseudoLabels(const Job& job, int64_t round, std::vector<train::Prediction> predictions);

/// Whether the job resumes within a round whose manifest is still there. It copies that if the run goes on in
/// another folder.
bool recoverPseudoLabels(const Job& job, int64_t round);

/// The transcribed clips, and those of the round's manifest.
std::vector<data::Clip> clipsOfRound(const Job& job, int64_t round);

}  // namespace wavtune::launch
