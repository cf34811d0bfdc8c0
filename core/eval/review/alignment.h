#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/speech/scoring/error_rate.h"
#include "core/speech/text/greedy_decoder.h"

namespace wavtune::eval {

/// A position in a ClipSet: the index of a clip, and optionally of one of its words.
struct Spot {
    int clip = 0;
    int referenceWord = -1;
    int predictedWord = -1;  ///< only for an inserted word

    bool hasWord() const { return referenceWord >= 0 || predictedWord >= 0; }
    bool operator==(const Spot&) const = default;
};

/// A grapheme cluster: a base character with its combining marks.
struct Letter {
    std::string text;
    bool differs = false;
};

/// A column of the alignment. A deletion has no `prediction`, and an insertion no `reference`. A word that
/// only a second hypothesis (`rival`) inserts is a match with neither.
struct AlignedWord {
    Edit edit = Edit::Match;
    std::vector<Letter> reference;
    std::vector<Letter> prediction;
    size_t predictedBefore = 0;  ///< how many predicted words come before this column
    size_t referenceBefore = 0;
    std::vector<Letter> rival;  ///< see addRival
};

inline constexpr size_t kMostAlignedPairs = size_t{1} << 28;

/// Which words to pair when several alignments have the same error counts.
enum class Pairing {
    Alike,     ///< the words that are spelled most alike
    AsCounted  ///< as listEdits, jiwer and the lists of confusions do
};

/// The alignment has exactly the errors that countWordEdits counts. Throws InputError if the texts have more
/// than about 16,000 words, or a word has that many letters.
std::vector<AlignedWord> alignWords(std::string_view reference, std::string_view prediction,
                                    Pairing pairing = Pairing::Alike);

/// Adds to `columns` another transcript's alignment with the same reference.
std::vector<AlignedWord> addRival(std::vector<AlignedWord> columns, std::vector<AlignedWord> rival);

/// Seconds from the start of a clip.
struct TimeSpan {
    double start = 0;
    double end = 0;
};

/// The audio to play for a predicted word. CTC marks only a frame or two per letter, so a margin is added.
TimeSpan spanOfWord(std::span<const speech::Word> words, size_t index, double clipSeconds);

/// The audio to play for a column. A deleted word takes its time from `referenceWords` or, without those,
/// from the gap in which it belongs. Empty if `words` lacks its times.
std::optional<TimeSpan> spanOfColumn(std::span<const speech::Word> words, const AlignedWord& column,
                                     double clipSeconds, std::span<const speech::Word> referenceWords = {});

}  // namespace wavtune::eval
