#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/speech/scoring/error_rate.h"
#include "core/speech/text/greedy_decoder.h"

namespace wavtune {

/// A grapheme cluster: a base character with its combining marks.
struct Letter {
    std::string text;
    bool differs = false;
};

/// A column of the alignment. A deletion has no `prediction`, and an insertion no `reference`. A word that
/// only a rival transcript inserts is a match with neither.
struct AlignedWord {
    Edit edit = Edit::Match;
    std::vector<Letter> reference;
    std::vector<Letter> prediction;
    size_t predictedBefore = 0;  ///< how many predicted words come before this column
    size_t referenceBefore = 0;
    std::vector<Letter> rival;  ///< see addRival
};

inline constexpr size_t kMostAlignedPairs = size_t{1} << 28;

/// Where several alignments have the same errors.
enum class Pairing {
    Alike,     ///< the words that are spelled most alike
    AsCounted  ///< as listEdits, jiwer and the lists of confusions do
};

/// Has exactly the errors that countWordEdits counts. Throws InputError for texts of more than some 16,000
/// words or letters of a word.
std::vector<AlignedWord> alignWords(std::string_view reference, std::string_view prediction,
                                    Pairing pairing = Pairing::Alike);

/// Adds to `columns` another transcript's alignment with the same reference.
std::vector<AlignedWord> addRival(std::vector<AlignedWord> columns, std::vector<AlignedWord> rival);

/// Seconds from the start of a clip.
struct TimeSpan {
    double start = 0;
    double end = 0;
};

/// What to play of a predicted word. CTC marks only a frame or two per letter, so it gets a margin.
TimeSpan spanOfWord(std::span<const Word> words, size_t index, double clipSeconds);

/// The same for a column; for a deleted word, its place among `referenceWords`, or without those the gap in
/// which it belongs. Empty if `words` lacks its times.
std::optional<TimeSpan> spanOfColumn(std::span<const Word> words, const AlignedWord& column,
                                     double clipSeconds, std::span<const Word> referenceWords = {});

}  // namespace wavtune
