#include "core/scoring/error_rate.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "core/text/unicode.h"

namespace wavtune {
namespace {

/// Levenshtein alignment in two rows of memory. Several alignments can be equally short; cutting the common
/// ends, and the order of the choices below, pick the one that jiwer reports.
template <class Unit>
EditCounts countEdits(std::span<const Unit> reference, std::span<const Unit> prediction) {
    const int64_t referenceLength = std::ssize(reference);
    while (!reference.empty() && !prediction.empty() && reference.front() == prediction.front()) {
        reference = reference.subspan(1);
        prediction = prediction.subspan(1);
    }
    while (!reference.empty() && !prediction.empty() && reference.back() == prediction.back()) {
        reference = reference.first(reference.size() - 1);
        prediction = prediction.first(prediction.size() - 1);
    }

    struct Path {
        int64_t errors = 0;
        int64_t deletions = 0;
    };
    std::vector<Path> above(prediction.size() + 1);
    std::vector<Path> row(prediction.size() + 1);
    for (int64_t j = 0; j < std::ssize(row); ++j) {
        row[j].errors = j;
    }
    for (const Unit& unit : reference) {
        std::swap(above, row);
        row[0] = {above[0].errors + 1, above[0].deletions + 1};
        for (size_t j = 1; j < row.size(); ++j) {
            const Path deletion{above[j].errors + 1, above[j].deletions + 1};
            const Path insertion{row[j - 1].errors + 1, row[j - 1].deletions};
            const Path pairing{above[j - 1].errors + (unit == prediction[j - 1] ? 0 : 1),
                               above[j - 1].deletions};
            if (deletion.errors <= std::min(insertion.errors, pairing.errors)) {
                row[j] = deletion;
            } else {
                row[j] = row[j - 1].errors < above[j - 1].errors ? insertion : pairing;
            }
        }
    }
    const auto [errors, deletions] = row.back();
    const int64_t insertions = deletions + std::ssize(prediction) - std::ssize(reference);
    return {errors - deletions - insertions, deletions, insertions, referenceLength};
}

std::vector<std::u32string> splitIntoWords(std::string_view text) {
    std::vector<std::u32string> words;
    bool inWord = false;
    for (const char32_t character : toCodePoints(text)) {
        const bool wasInWord = std::exchange(inWord, !isWhiteSpace(character));
        if (inWord) {
            (wasInWord ? words.back() : words.emplace_back()) += character;
        }
    }
    return words;
}

}  // namespace

EditCounts& EditCounts::operator+=(const EditCounts& other) {
    substitutions += other.substitutions;
    deletions += other.deletions;
    insertions += other.insertions;
    referenceLength += other.referenceLength;
    return *this;
}

double EditCounts::rate() const {
    return static_cast<double>(errors()) / static_cast<double>(std::max<int64_t>(referenceLength, 1));
}

EditCounts countWordEdits(std::string_view reference, std::string_view prediction) {
    return countEdits<std::u32string>(splitIntoWords(reference), splitIntoWords(prediction));
}

EditCounts countCharacterEdits(std::string_view reference, std::string_view prediction) {
    return countEdits<char32_t>(toCodePoints(trimmed(reference)), toCodePoints(trimmed(prediction)));
}

}  // namespace wavtune
