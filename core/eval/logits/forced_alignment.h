#pragma once

#include <limits>
#include <optional>

#include "core/speech/text/greedy_decoder.h"
#include "core/speech/text/log_probs.h"

namespace wavtune {

struct AlignmentSettings {
    /// How many labels are weighed at a time, around the likeliest. The result is exact for a text that has
    /// no more; for a longer one, time grows with the frames alone, and memory by 40 bytes a frame.
    int64_t band = 2048;
    /// Lets speech that the text lacks lie before, between and after its words, at this cost per frame, in
    /// nats. About 3 suits a long recording with an untimed transcript. By default there is none.
    double strayCost = std::numeric_limits<double>::infinity();
    /// Lets a word delimiter stand for any blank around the words. Many models end a clip with one, and plain
    /// CTC would stretch the last word over it.
    bool allowsExtraDelimiters = true;
};

struct ForcedAlignment {
    /// One for each of splitIntoWords(text). A word's confidence is the mean probability of its frames'
    /// letters; one of which the model has no letter lasts no time.
    std::vector<Word> words;
    double logProbability = 0;  ///< of the path
};

/// The likeliest way to spell a normalised text in these frames. Empty if they are too few.
std::optional<ForcedAlignment> forceAlign(const LogProbs& logProbs, std::string_view text,
                                          const Vocabulary& vocabulary,
                                          const AlignmentSettings& settings = {});

/// The same for a long recording, which is read twice, a few seconds at a time.
std::optional<ForcedAlignment> forceAlign(const FrameSource& source, std::string_view text,
                                          const Vocabulary& vocabulary,
                                          const AlignmentSettings& settings = {});

}  // namespace wavtune
