#pragma once

#include <array>
#include <cmath>

#include "core/train/run/events.h"

namespace wavtune::train {

/// From this WER on, few words are right, and a model that writes nothing beats one that is learning.
inline constexpr double kUninformativeWer = 0.9;

/// What judges a model unless a metric is named; lower is better. It is a classifier's share of wrong labels,
/// else the WER, and where that says little, a number above it that follows the CER.
inline double defaultCostOf(const EvalEvent& scores) {
    if (scores.accuracy) {
        return 1 - *scores.accuracy;
    }
    return scores.wer >= kUninformativeWer ? kUninformativeWer + scores.cer : scores.wer;
}

/// Orders models, the best first.
using ModelRank = std::array<double, 3>;

/// By `cost`, then by CER or a classifier's F1, then by loss. What is not a number comes last.
inline ModelRank rankOf(const EvalEvent& scores, double cost) {
    ModelRank rank = {cost, scores.f1 ? -*scores.f1 : scores.cer, scores.loss};
    for (double& value : rank) {
        value = std::isnan(value) ? INFINITY : value;
    }
    return rank;
}

inline ModelRank rankOf(const EvalEvent& scores) {
    return rankOf(scores, defaultCostOf(scores));
}

}  // namespace wavtune::train
