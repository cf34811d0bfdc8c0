#pragma once

#include <optional>

#include "core/base/json.h"
#include "core/eval/analysis/breakdown.h"
#include "core/eval/analysis/confusions.h"
#include "core/speech/scoring/class_scores.h"

namespace wavtune {

/// Where one evaluation's errors are.
struct ErrorAnalysis {
    Target target = Target::Transcript;
    Slice all;
    ClassScores classes;
    std::optional<Estimate> macroF1;
    std::optional<RateChange> beamSearch;  ///< the WER, from greedy decoding to the beam's
    std::vector<Breakdown> breakdowns;
    std::vector<Confusion> confusions;  ///< of words, or of a classifier's labels
    std::vector<Confusion> letterConfusions;
    int64_t unalignedClips = 0;  ///< too long to align; in the scores, but not in the word tables
    int64_t trainedClips = 0;    ///< clips that the model was trained on
};

/// `runFolder` tells which words were seen in training. Throws InputError if the set has no references.
ErrorAnalysis analyseErrors(const ClipSet& set, const fs::path& runFolder);

Json toJson(const ErrorAnalysis& analysis);

}  // namespace wavtune
