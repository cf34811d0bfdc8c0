#pragma once

#include <string>
#include <vector>

#include "core/eval/analysis/bootstrap.h"
#include "core/eval/analysis/training_words.h"
#include "core/eval/review/alignment.h"
#include "core/eval/review/clip_set.h"

namespace wavtune::eval {

/// A part of an evaluation, and its scores.
struct Slice {
    std::string name;  ///< empty for the clips that have no value
    int64_t clips = 0;
    speech::EditCounts words;
    Estimate wer;  ///< for a classifier, the share of wrong labels
    Estimate cer;
    std::vector<Spot> spots;  ///< the clips, worst first; in a slice of words, the wrong words
};

/// An evaluation's clips, grouped by one property.
struct Breakdown {
    enum class Kind { Label, Speaker, Duration, Familiarity, Column };

    Kind kind = Kind::Column;
    std::string name;  ///< "label", "speaker", "duration", "words", or the column's own
    std::vector<Slice> slices;
    /// Whether nearly every clip has a value of its own, as with an id, so that the breakdown is of little
    /// use.
    bool isScattered = false;
};

/// The whole set as one slice.
Slice sliceOfAll(const ClipSet& set);

/// Returns a breakdown for each property in which the clips differ. Numbers with many values are binned into
/// quintiles, in order; other slices come worst first.
std::vector<Breakdown> breakDownByClip(const ClipSet& set);

/// Splits the errors between reference words that are in the training text and those that are not (OOV). A
/// space or an insertion counts with the word before it, so that the slices add up to the whole. Clips that
/// cannot be aligned form a third slice.
Breakdown breakDownByFamiliarity(const ClipSet& set, const TrainingWords& seen);

}  // namespace wavtune::eval
