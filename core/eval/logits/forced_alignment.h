#pragma once

#include <limits>
#include <optional>

#include "core/speech/text/greedy_decoder.h"
#include "core/speech/text/log_probs.h"

namespace wavtune {

struct AlignmentSettings {
    /// The width of the Viterbi band in labels, centred on the best state. The result is exact for a text
    /// with no more labels. For a longer one, time is linear in the frames, and memory is 40 bytes a frame.
    int64_t band = 2048;
    /// The cost in nats per frame of untranscribed speech before, between and after the words. About 3 suits
    /// a long recording with an untimed transcript. The default forbids such speech.
    double strayCost = std::numeric_limits<double>::infinity();
    /// Lets a word delimiter stand for any blank around the words. Many models end a clip with one, and plain
    /// CTC would stretch the last word over it.
    bool allowsExtraDelimiters = true;
};

struct ForcedAlignment {
    /// One entry for each of splitIntoWords(text). A word's confidence is the mean probability of its frames'
    /// letters. A word with no letter in the vocabulary has zero duration.
    std::vector<Word> words;
    double logProbability = 0;  ///< of the path
};

/// Finds the most probable CTC alignment of a normalised text. Empty if there are too few frames.
std::optional<ForcedAlignment> forceAlign(const LogProbs& logProbs, std::string_view text,
                                          const Vocabulary& vocabulary,
                                          const AlignmentSettings& settings = {});

/// This overload is for a long recording, which it reads twice, a few seconds at a time.
std::optional<ForcedAlignment> forceAlign(const FrameSource& source, std::string_view text,
                                          const Vocabulary& vocabulary,
                                          const AlignmentSettings& settings = {});

}  // namespace wavtune
