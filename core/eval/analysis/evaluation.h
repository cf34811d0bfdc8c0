#pragma once

#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/eval/review/clip_set.h"
#include "core/eval/review/spot.h"
#include "core/train/run/events.h"

namespace wavtune::eval {

/// Where one evaluation's records are.
struct EvaluationFiles {
    fs::path runFolder;
    fs::path predictions;

    /// `run.json`; null if it cannot be read.
    Json options() const;
};

/// `path` is a run folder, its `best`, one of its checkpoints, or a file of predictions. Throws InputError if
/// there are none.
EvaluationFiles findEvaluation(const fs::path& path);

/// A run's evaluations by rising step, and then those of its other sets.
std::vector<train::EvalEvent> evaluationsOfRun(const fs::path& runFolder);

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

}  // namespace wavtune::eval
