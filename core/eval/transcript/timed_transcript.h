#pragma once

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "core/speech/text/greedy_decoder.h"

namespace wavtune {

/// Words that were said in one go. All times are seconds from the start of the recording.
struct Utterance {
    double start = 0;
    double end = 0;
    std::vector<Word> words;

    std::string text() const;

    static void fields(auto& self, auto visit) {
        visit("start", self.start);
        visit("end", self.end);
        visit("words", self.words);
    }
};

struct TimedTranscript {
    std::string audio;  ///< absolute path
    double duration = 0;
    std::vector<Utterance> utterances;  ///< in order, and none overlaps another
};

struct CutRules {
    double pause = HUGE_VAL;    ///< seconds; one that long always ends an utterance
    double seconds = HUGE_VAL;  ///< from the first word to the last; only a single word may last longer
    double letters = HUGE_VAL;  ///< spaces included
};

/// Cuts where the rules demand it: at the longest pauses, and by preference after punctuation and near the
/// middle. The utterances reach from their first word to their last.
std::vector<Utterance> cutAtPauses(std::span<const Word> words, const CutRules& rules);

/// CTC marks only a frame or two of each letter, so each utterance gets up to `margin` seconds of the pause
/// on both sides: no more than half, and nothing outside `from` and `to`.
void widenIntoPauses(std::span<Utterance> utterances, double margin, double from, double to);

/// What a model heard, in utterances of a size to read and to train on.
TimedTranscript transcriptOf(std::string audio, double duration, std::span<const Word> words);

/// With the words of `text`. Those that stay keep their times, and new ones share those of what they replace.
Utterance reworded(const Utterance& utterance, std::string_view text);

double meanConfidence(std::span<const Word> words);

}  // namespace wavtune
