#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/eval/review/alignment.h"
#include "core/eval/review/clip_set.h"
#include "core/train/run/events.h"

namespace wavtune::eval {

/// Where one evaluation's records are.
struct EvaluationFiles {
    fs::path runFolder;
    fs::path predictions;

    /// `run.json`; null if it cannot be read.
    Json options() const;

    static void fields(auto& self, auto visit) {
        visit("run_folder", self.runFolder);
        visit("predictions", self.predictions);
    }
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

struct LetterChance {
    std::string letter;  ///< a space for the end of a word
    double probability = 0;

    static void fields(auto& self, auto visit) {
        visit("letter", self.letter);
        visit("probability", self.probability);
    }
};

/// Lower probabilities are dropped.
inline constexpr double kLeastLetterChance = 0.02;

/// The model's frame-level output for one clip, before decoding.
struct ClipInside {
    double secondsPerFrame = 0;
    /// Each frame's letters, the most probable first. The rest of the probability is mostly the blank's.
    std::vector<std::vector<LetterChance>> frames;
    /// The forced alignment of the reference's words; empty if the reference does not fit the clip.
    std::vector<speech::Word> referenceWords;

    static void fields(auto& self, auto visit) {
        visit("seconds_per_frame", self.secondsPerFrame);
        visit("frames", self.frames);
        visit("reference_words", self.referenceWords);
    }
};

/// Empty if the evaluation's logits were not kept.
std::optional<ClipInside> lookInside(const ClipSet& set, int clip);

}  // namespace wavtune::eval
