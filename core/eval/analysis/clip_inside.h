#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/eval/review/clip_set.h"

namespace wavtune::eval {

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
