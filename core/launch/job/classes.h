#pragma once

#include <span>

#include "core/launch/job/job.h"
#include "core/train/run/predictions.h"

namespace wavtune::launch {

/// Gives a classifier's config its classes: the model's own if they cover the training labels, else those
/// labels in sorted order. A class that the model knows by name keeps its weights.
void chooseClasses(Job& job, const std::vector<data::Clip>& train, const std::vector<data::Clip>& eval,
                   Reporter& reporter);

/// By class id. Their mean over the training clips is 1. Empty if all clips count alike.
std::vector<float> classWeightsOf(const Job& job);

/// Fills in what a classifier made of a clip, from its log-probabilities by class.
void describeClassified(const std::vector<std::string>& classNames, std::span<const float> logProbabilities,
                        train::Prediction& prediction);

}  // namespace wavtune::launch
