#pragma once

#include <limits>
#include <optional>

#include "core/speech/text/greedy_decoder.h"

namespace wavtune::eval {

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
    std::vector<speech::Word> words;
    double logProbability = 0;  ///< of the path
};

/// Finds the most probable CTC alignment of a normalised text. Empty if there are too few frames.
std::optional<ForcedAlignment> forceAlign(const speech::LogProbs& logProbs, std::string_view text,
                                          const speech::Vocabulary& vocabulary,
                                          const AlignmentSettings& settings = {});

/// This overload is for a long recording, which it reads twice, a few seconds at a time.
std::optional<ForcedAlignment> forceAlign(const speech::FrameSource& source, std::string_view text,
                                          const speech::Vocabulary& vocabulary,
                                          const AlignmentSettings& settings = {});

/// A text as CTC labels, with a delimiter between words if the vocabulary has one.
struct LabelSequence {
    static constexpr int64_t kNoWord = -1;

    LabelSequence(std::string_view text, const speech::Vocabulary& vocabulary);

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
std::optional<std::vector<PathFrame>> forcePath(const speech::FrameSource& source,
                                                const LabelSequence& spelling,
                                                const AlignmentSettings& settings);

ForcedAlignment wordsAlong(const std::vector<PathFrame>& path, const LabelSequence& spelling,
                           double secondsPerFrame);

}  // namespace wavtune::eval
