#include "core/eval/review/alignment.h"

#include <algorithm>
#include <memory>

#include <unicode/brkiter.h>
#include <unicode/utext.h>

#include "core/base/error.h"

namespace wavtune::eval {
namespace {

using Units = std::span<const std::string>;

/// A longer stretch of errors is noise, in which no pairing means more than another.
constexpr size_t kMaxComparedPairs = 2500;
constexpr double kWordMarginSeconds = 0.12;

std::vector<Edit> listEditsWithinLimit(Units reference, Units prediction) {
    if (reference.size() * prediction.size() > kMostAlignedPairs) {
        throw InputError("the transcripts are too long to align; cut the clip into parts");
    }
    return speech::listEdits(reference, prediction);
}

class LetterSplitter {
public:
    LetterSplitter() {
        UErrorCode status = U_ZERO_ERROR;
        breaks_.reset(icu::BreakIterator::createCharacterInstance(icu::Locale::getRoot(), status));
        if (U_FAILURE(status) != 0) {
            throw std::runtime_error(std::string("ICU has no rules for letters: ") + u_errorName(status));
        }
    }

    std::vector<std::string> split(const std::string& word) {
        UErrorCode status = U_ZERO_ERROR;
        const icu::LocalUTextPointer text(utext_openUTF8(nullptr, word.data(), std::ssize(word), &status));
        breaks_->setText(text.getAlias(), status);
        std::vector<std::string> letters;
        for (int32_t start = 0, end = breaks_->next(); end != icu::BreakIterator::DONE;
             start = std::exchange(end, breaks_->next())) {
            letters.push_back(word.substr(start, end - start));
        }
        return letters;
    }

private:
    std::unique_ptr<icu::BreakIterator> breaks_;
};

/// Aligns a stretch without matches, pairing each word of `shorter` with the most similar one of `longer`, in
/// order. A word of `longer` that is left over gets the edit `gap`.
std::vector<Edit> pairAlikeWords(Units longer, Units shorter, Edit gap) {
    const size_t spare = longer.size() - shorter.size();
    // cost[i][s] is the character errors of the pairs from shorter[i] on, after s words were left over.
    std::vector cost(shorter.size() + 1, std::vector<int64_t>(spare + 1));
    std::vector pairs(shorter.size() + 1, std::vector<bool>(spare + 1));
    for (size_t i = shorter.size(); i-- > 0;) {
        for (size_t s = spare + 1; s-- > 0;) {
            // A word that is left over costs all its letters, so pairing it saves them.
            const speech::EditCounts letters = speech::countCharacterEdits(longer[i + s], shorter[i]);
            const int64_t paired = letters.errors() - letters.referenceLength + cost[i + 1][s];
            pairs[i][s] = s == spare || paired <= cost[i][s + 1];
            cost[i][s] = pairs[i][s] ? paired : cost[i][s + 1];
        }
    }
    std::vector<Edit> edits;
    for (size_t i = 0, s = 0; i + s < longer.size(); ++(edits.back() == gap ? s : i)) {
        edits.push_back(pairs[i][s] ? Edit::Substitution : gap);
    }
    return edits;
}

std::vector<Edit> listWordEdits(Units reference, Units prediction) {
    std::vector<Edit> edits = listEditsWithinLimit(reference, prediction);
    for (auto first = edits.begin(); first != edits.end();) {
        const auto last = *first == Edit::Match ? first + 1 : std::find(first, edits.end(), Edit::Match);
        const Units referenceWords = reference.first(last - first - std::count(first, last, Edit::Insertion));
        const Units predictedWords = prediction.first(last - first - std::count(first, last, Edit::Deletion));
        if (referenceWords.size() != predictedWords.size() &&
            referenceWords.size() * predictedWords.size() <= kMaxComparedPairs) {
            std::ranges::copy(referenceWords.size() > predictedWords.size()
                                  ? pairAlikeWords(referenceWords, predictedWords, Edit::Deletion)
                                  : pairAlikeWords(predictedWords, referenceWords, Edit::Insertion),
                              first);
        }
        reference = reference.subspan(referenceWords.size());
        prediction = prediction.subspan(predictedWords.size());
        first = last;
    }
    return edits;
}

void alignLetters(Units reference, Units prediction, AlignedWord& column) {
    for (const Edit edit : listEditsWithinLimit(reference, prediction)) {
        if (edit != Edit::Insertion) {
            column.reference.push_back({reference[column.reference.size()], edit != Edit::Match});
        }
        if (edit != Edit::Deletion) {
            column.prediction.push_back({prediction[column.prediction.size()], edit != Edit::Match});
        }
    }
}

}  // namespace

std::vector<AlignedWord> alignWords(std::string_view reference, std::string_view prediction,
                                    Pairing pairing) {
    const std::vector<std::string> referenceWords = speech::splitIntoWords(reference);
    const std::vector<std::string> predictedWords = speech::splitIntoWords(prediction);
    LetterSplitter letters;
    std::vector<AlignedWord> columns;
    size_t nextReference = 0;
    size_t nextPredicted = 0;
    for (const Edit edit : pairing == Pairing::Alike ? listWordEdits(referenceWords, predictedWords)
                                                     : listEditsWithinLimit(referenceWords, predictedWords)) {
        AlignedWord& column = columns.emplace_back(
            AlignedWord{.edit = edit, .predictedBefore = nextPredicted, .referenceBefore = nextReference});
        alignLetters(letters.split(edit == Edit::Insertion ? "" : referenceWords[nextReference++]),
                     letters.split(edit == Edit::Deletion ? "" : predictedWords[nextPredicted++]), column);
    }
    return columns;
}

std::vector<AlignedWord> addRival(std::vector<AlignedWord> columns, std::vector<AlignedWord> rival) {
    std::vector<AlignedWord> merged;
    size_t predicted = 0;
    for (auto own = columns.begin(), other = rival.begin(); own != columns.end() || other != rival.end();) {
        const bool ownInserts = own != columns.end() && own->edit == Edit::Insertion;
        const bool otherInserts = other != rival.end() && other->edit == Edit::Insertion;
        if (own != columns.end() && (ownInserts || !otherInserts)) {
            merged.push_back(std::move(*own++));
        } else {
            merged.push_back({.predictedBefore = predicted, .referenceBefore = other->referenceBefore});
        }
        if (other != rival.end() && (otherInserts || !ownInserts)) {
            merged.back().rival = std::move((other++)->prediction);
        }
        predicted += merged.back().prediction.empty() ? 0 : 1;
    }
    return merged;
}

TimeSpan spanOfWord(std::span<const speech::Word> words, size_t index, double clipSeconds) {
    const speech::Word& word = words[index];
    const double earliest = index > 0 ? words[index - 1].end : 0;
    const double latest = index + 1 < words.size() ? words[index + 1].start : clipSeconds;
    return {std::min(word.start, std::max(earliest, word.start - kWordMarginSeconds)),
            std::max(word.end, std::min(latest, word.end + kWordMarginSeconds))};
}

std::optional<TimeSpan> spanOfColumn(std::span<const speech::Word> words, const AlignedWord& column,
                                     double clipSeconds, std::span<const speech::Word> referenceWords) {
    if (column.edit == Edit::Deletion && column.referenceBefore < referenceWords.size()) {
        return spanOfWord(referenceWords, column.referenceBefore, clipSeconds);
    }
    const size_t next = column.predictedBefore;
    if (next + (column.prediction.empty() ? 0 : 1) > words.size()) {
        return std::nullopt;
    }
    if (!column.prediction.empty()) {
        return spanOfWord(words, next, clipSeconds);
    }
    const double start = next > 0 ? words[next - 1].end : 0;
    const double end = next < words.size() ? words[next].start : clipSeconds;
    return TimeSpan{std::max(0.0, start - kWordMarginSeconds),
                    std::min(clipSeconds, end + kWordMarginSeconds)};
}

}  // namespace wavtune::eval
