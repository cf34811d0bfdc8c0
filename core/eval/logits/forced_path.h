#pragma once

#include "core/eval/logits/forced_alignment.h"

namespace wavtune {

/// A text as CTC labels, with a delimiter between words if the vocabulary has one.
struct Spelling {
    static constexpr int64_t kNoWord = -1;

    Spelling(std::string_view text, const Vocabulary& vocabulary);

    /// CTC's states are the labels, with a blank before each and one at the end: 2i + 1 is label i.
    int64_t states() const { return 2 * std::ssize(labels) + 1; }
    int64_t classOf(int64_t state) const { return state % 2 == 1 ? labels[state / 2] : blank; }

    std::vector<std::string> words;
    std::vector<int64_t> labels;
    std::vector<int64_t> wordOfLabel;  ///< kNoWord for a delimiter
    int64_t blank;
    std::optional<int64_t> delimiter;
};

struct PathFrame {
    int32_t state = 0;
    float logProbability = 0;
};

/// The Viterbi path through the spelling's states, frame by frame. Empty if the frames are too few.
std::optional<std::vector<PathFrame>> forcePath(const FrameSource& source, const Spelling& spelling,
                                                const AlignmentSettings& settings);

ForcedAlignment wordsAlong(const std::vector<PathFrame>& path, const Spelling& spelling,
                           double secondsPerFrame);

}  // namespace wavtune
