#pragma once

#include <cstdint>
#include <string_view>

namespace wavtune {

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

/// Words are split at white space. Sum the counts of a corpus, then take the rate.
EditCounts countWordEdits(std::string_view reference, std::string_view prediction);

/// Units are code points, inner spaces included.
EditCounts countCharacterEdits(std::string_view reference, std::string_view prediction);

}  // namespace wavtune
