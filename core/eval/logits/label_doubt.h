#pragma once

#include "core/speech/text/log_probs.h"
#include "core/speech/text/vocabulary.h"
#include "core/train/run/predictions.h"

namespace wavtune {

struct LabelDoubt {
    double score = 0;                    ///< from 0; the higher, the likelier that the transcript is wrong
    std::vector<SuspectWords> suspects;  ///< the most doubtful first
};

/// Scores how strongly the model's log-probs contradict a normalised transcript.
LabelDoubt doubtLabel(const LogProbs& logProbs, std::string_view transcript, const Vocabulary& vocabulary);

}  // namespace wavtune
