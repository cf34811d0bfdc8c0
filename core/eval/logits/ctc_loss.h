#pragma once

#include "core/speech/text/greedy_decoder.h"

namespace wavtune::eval {

/// The labels' negative log-likelihood over all alignments; infinite if they cannot fit the frames.
double ctcLoss(const speech::LogProbs& logProbs, std::span<const int64_t> labels, int64_t blank);

/// Turns each `classes` logits into log-probabilities.
void applyLogSoftmax(std::span<float> logits, int64_t classes);

}  // namespace wavtune::eval
