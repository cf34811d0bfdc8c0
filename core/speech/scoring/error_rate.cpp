#include "core/speech/scoring/error_rate.h"

#include <algorithm>
#include <utility>

#include "core/base/unicode.h"

namespace wavtune::speech {
namespace {

/// Strips the common prefix and suffix, and returns the length of the prefix.
template <class Unit>
size_t cutCommonEnds(std::span<const Unit>& reference, std::span<const Unit>& prediction) {
    size_t start = 0;
    while (!reference.empty() && !prediction.empty() && reference.front() == prediction.front()) {
        reference = reference.subspan(1);
        prediction = prediction.subspan(1);
        ++start;
    }
    while (!reference.empty() && !prediction.empty() && reference.back() == prediction.back()) {
        reference = reference.first(reference.size() - 1);
        prediction = prediction.first(prediction.size() - 1);
    }
    return start;
}

template <class Unit>
EditCounts countEdits(std::span<const Unit> reference, std::span<const Unit> prediction) {
    const int64_t referenceLength = std::ssize(reference);
    cutCommonEnds(reference, prediction);
    const auto [errors, deletions] = shortestPath(reference, prediction, [](Edit /*step*/) {});
    const int64_t insertions = deletions + std::ssize(prediction) - std::ssize(reference);
    return {errors - deletions - insertions, deletions, insertions, referenceLength};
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

std::vector<std::string> splitIntoWords(std::string_view text) {
    const std::vector<std::string_view> words = splitAtWhiteSpace(text);
    return {words.begin(), words.end()};
}

std::vector<Edit> listEdits(std::span<const std::string> reference, std::span<const std::string> prediction) {
    const size_t referenceLength = reference.size();
    const size_t commonStart = cutCommonEnds(reference, prediction);
    std::vector<Edit> steps;
    steps.reserve(reference.size() * prediction.size());
    shortestPath(reference, prediction, [&steps](Edit step) { steps.push_back(step); });

    std::vector<Edit> edits(referenceLength - commonStart - reference.size(), Edit::Match);
    for (size_t i = reference.size(), j = prediction.size(); i > 0 || j > 0;) {
        const Edit step = i == 0   ? Edit::Insertion
                          : j == 0 ? Edit::Deletion
                                   : steps[(i - 1) * prediction.size() + j - 1];
        edits.push_back(step);
        i -= step == Edit::Insertion ? 0 : 1;
        j -= step == Edit::Deletion ? 0 : 1;
    }
    edits.insert(edits.end(), commonStart, Edit::Match);
    std::ranges::reverse(edits);
    return edits;
}

EditCounts countWordEdits(std::string_view reference, std::string_view prediction) {
    return countEdits<std::string>(splitIntoWords(reference), splitIntoWords(prediction));
}

EditCounts countCharacterEdits(std::string_view reference, std::string_view prediction) {
    return countEdits<char32_t>(toCodePoints(trimmed(reference)), toCodePoints(trimmed(prediction)));
}

}  // namespace wavtune::speech
