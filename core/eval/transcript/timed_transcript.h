#pragma once

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "core/speech/text/greedy_decoder.h"

namespace wavtune::eval {

/// Who wrote a line. The later, the more it can be trusted.
enum class Author { Model, CheckedModel, Person };

void to_json(Json& json, Author author);
void from_json(const Json& json, Author& author);

/// A stretch of speech between pauses. All times are seconds from the start of the recording.
struct Utterance {
    double start = 0;
    double end = 0;
    std::vector<speech::Word> words;
    std::string speaker;
    Author author = Author::Person;

    std::string text() const;
    bool isChecked() const { return author != Author::Model; }

    static void fields(auto& self, auto visit) {
        visit("start", self.start);
        visit("end", self.end);
        visit("words", self.words);
        visit("speaker", self.speaker);
        visit("author", self.author);
    }
};

struct TimedTranscript {
    std::string audio;  ///< absolute path
    double duration = 0;
    std::vector<Utterance> utterances;  ///< in order, and none overlaps another
    std::string segmentedIn;            ///< an ELAN or TextGrid file that an export in its format fills in
    std::string exportFolder;           ///< where relative links start; empty if that is not known
};

struct CutRules {
    double pause = HUGE_VAL;    ///< seconds; a pause this long always ends an utterance
    double seconds = HUGE_VAL;  ///< from the first word to the last; only a single word may last longer
    double letters = HUGE_VAL;  ///< spaces included
};

/// Cuts where the rules demand it: at the longest pauses, and by preference after punctuation and near the
/// middle. The utterances reach from their first word to their last.
std::vector<Utterance> cutAtPauses(std::span<const speech::Word> words, const CutRules& rules);

/// Extends each utterance by up to `margin` seconds on both sides, because CTC marks only a frame or two of
/// each letter. It takes at most half of a pause, and stays between `from` and `to`.
void widenIntoPauses(std::span<Utterance> utterances, double margin, double from, double to);

TimedTranscript withoutEmptyLines(TimedTranscript transcript);

/// Replaces the words with those of `text`. Unchanged words keep their times, and new words share the time of
/// those that they replace.
Utterance reworded(const Utterance& utterance, std::string_view text);

double meanConfidence(std::span<const speech::Word> words);

}  // namespace wavtune::eval
