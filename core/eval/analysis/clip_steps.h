#pragma once

#include <string>
#include <vector>

#include "core/eval/review/clip_set.h"
#include "core/eval/review/spot.h"

namespace wavtune {

/// A column of a clip's alignment, of words or of characters.
struct AlignedStep {
    Edit edit = Edit::Match;
    std::string said;   ///< empty for an insertion
    std::string heard;  ///< empty for a deletion
    Spot spot;
};

/// Whether the clip's texts are short enough for the functions below. The limit is about 15 minutes of
/// speech.
bool canBeAligned(const ScoredClip& clip);

/// The alignment that WER counts, which is jiwer's.
std::vector<AlignedStep> wordStepsOf(const ClipSet& set, int clip);

/// The alignment that CER counts. A character's spot is its word; a space belongs to the word before it.
std::vector<AlignedStep> characterStepsOf(const ClipSet& set, int clip);

}  // namespace wavtune
