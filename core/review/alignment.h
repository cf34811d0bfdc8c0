#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/scoring/error_rate.h"
#include "core/text/greedy_decoder.h"

namespace wavtune {

/// A grapheme cluster: a base character with its combining marks.
struct Letter {
    std::string text;
    bool differs = false;
};

/// A column of the alignment. A deletion has no `prediction`, and an insertion no `reference`.
struct AlignedWord {
    Edit edit = Edit::Match;
    std::vector<Letter> reference;
    std::vector<Letter> prediction;
    size_t predictedBefore = 0;  ///< how many predicted words come before this column
};

/// Has exactly the errors that countWordEdits counts. Where that leaves a choice, the words that are most
/// alike are paired. Throws InputError for texts of more than some 16,000 words or letters of a word.
std::vector<AlignedWord> alignWords(std::string_view reference, std::string_view prediction);

/// Seconds from the start of a clip.
struct TimeSpan {
    double start = 0;
    double end = 0;
};

/// What to play of a predicted word. CTC marks only a frame or two per letter, so it gets a margin.
TimeSpan spanOfWord(std::span<const Word> words, size_t index, double clipSeconds);

/// The same for a column; for a deleted word, the gap in which it belongs. Empty if `words` lacks its times.
std::optional<TimeSpan> spanOfColumn(std::span<const Word> words, const AlignedWord& column,
                                     double clipSeconds);

}  // namespace wavtune
