#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/eval/analysis/breakdown.h"
#include "core/eval/review/alignment.h"
#include "core/eval/review/clip_set.h"
#include "core/speech/scoring/class_scores.h"

namespace wavtune::eval {

/// One mistake, and every place where it was made.
struct Confusion {
    std::string said;   ///< empty for an insertion
    std::string heard;  ///< empty for a deletion
    std::vector<Spot> spots;
    int64_t chances = 0;  ///< how often the reference word or letter occurs in all
};

/// Confusions are sorted with the most frequent first. Clips that are too long to align are left out.
std::vector<Confusion> findWordConfusions(const ClipSet& set);
std::vector<Confusion> findLetterConfusions(const ClipSet& set);

/// Where one evaluation's errors are.
struct ErrorAnalysis {
    config::Target target = config::Target::Transcript;
    Slice all;
    speech::ClassScores classes;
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

}  // namespace wavtune::eval
