#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/levenshtein.h"

namespace wavtune::speech {

struct EditCounts {
    int64_t substitutions = 0;
    int64_t deletions = 0;
    int64_t insertions = 0;
    int64_t referenceLength = 0;

    EditCounts& operator+=(const EditCounts& other);
    int64_t errors() const { return substitutions + deletions + insertions; }
    /// Errors per reference unit. As in jiwer, with no reference at all it is the number of insertions.
    double rate() const;
};

/// Splits at any white space.
std::vector<std::string> splitIntoWords(std::string_view text);

/// Lists the edits from `reference` to `prediction` whose errors countWordEdits counts. Unlike counting, this
/// needs a byte for each pair of units.
std::vector<Edit> listEdits(std::span<const std::string> reference, std::span<const std::string> prediction);

/// Sum the counts of a corpus, then take the rate.
EditCounts countWordEdits(std::string_view reference, std::string_view prediction);

/// Units are code points, inner spaces included.
EditCounts countCharacterEdits(std::string_view reference, std::string_view prediction);

}  // namespace wavtune::speech
