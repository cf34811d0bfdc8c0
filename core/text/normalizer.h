#pragma once

#include <set>
#include <string>
#include <string_view>

#include "core/text/labelling.h"

namespace wavtune {

/// Rewrites transcripts as they are trained and scored, and remembers what it changed.
class Normalizer {
public:
    /// Punctuation that `vocabulary` has is kept. LetterCase::Mixed leaves the case alone.
    Normalizer(const Vocabulary& vocabulary, LetterCase letterCase, const LabelSettings& settings);

    std::string normalize(std::string_view text);

    bool foldedCase() const { return foldedCase_; }
    const std::set<char32_t>& removedPunctuation() const { return removedPunctuation_; }

private:
    std::string inCase(std::string_view text) const;

    /// What stands for `text[index]`: a character, or 0 for nothing.
    char32_t replacement(std::u32string_view text, size_t index);

    LetterCase letterCase_;
    bool keepPunctuation_;
    std::set<char32_t> known_;
    std::set<char32_t> ignored_;
    std::set<char32_t> reserved_;  ///< special tokens of one character, such as the delimiter
    bool foldedCase_ = false;
    std::set<char32_t> removedPunctuation_;
};

}  // namespace wavtune
