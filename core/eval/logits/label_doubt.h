#pragma once

#include "core/speech/text/greedy_decoder.h"
#include "core/speech/text/vocabulary.h"
#include "core/train/run/predictions.h"

namespace wavtune::eval {

struct LabelDoubt {
    double score = 0;  ///< from 0; the higher, the likelier that the transcript is wrong
    std::vector<train::SuspectWords> suspects;  ///< the most doubtful first
};

/// Scores how strongly the model's log-probs contradict a normalised transcript.
LabelDoubt doubtLabel(const speech::LogProbs& logProbs, std::string_view transcript,
                      const speech::Vocabulary& vocabulary);

}  // namespace wavtune::eval
