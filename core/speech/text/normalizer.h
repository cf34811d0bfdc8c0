#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "core/speech/text/vocabulary.h"

namespace wavtune::speech {

/// Replacements that feed each other can double a text with every rule.
inline constexpr size_t kMaxReplacedTextBytes = 4 * kMiB;

/// Rewrites transcripts as they are trained and scored, and remembers what it changed.
class Normalizer {
public:
    /// Uses the rules that the vocabulary was trained with.
    explicit Normalizer(const Vocabulary& vocabulary) : Normalizer(vocabulary, vocabulary.rules()) {}
    Normalizer(const Vocabulary& vocabulary, TextRules rules);

    std::string normalize(std::string_view text);

    bool foldedCase() const { return foldedCase_; }
    const std::set<char32_t>& removedPunctuation() const { return removedPunctuation_; }

private:
    void readIgnored();
    std::string inCase(std::string_view text) const;
    std::string withoutIgnoredSpans(std::string text) const;
    std::string withoutIgnoredWords(std::string text) const;
    std::string withReplacements(std::string text) const;
    std::string normalizeLabels(std::string_view text) const;

    /// Returns the character that replaces `text[index]`, or 0 to delete it.
    char32_t replacement(std::u32string_view text, size_t index);

    TextRules rules_;
    std::set<char32_t> kept_;
    std::set<char32_t> ignored_;
    std::set<char32_t> reserved_;      ///< special tokens of one character, such as the delimiter
    std::array<bool, 128> isPlain_{};  ///< the ASCII letters and digits that no rule touches
    std::set<std::string, std::less<>> ignoredWords_;
    std::vector<std::pair<std::string, std::string>> ignoredSpans_;  ///< what opens and what closes each
    std::vector<std::pair<std::string, std::string>> replacements_;
    std::map<std::string, std::string> labelSpellings_;  ///< NFC to the vocabulary's decomposed phonemes
    bool foldedCase_ = false;
    std::set<char32_t> removedPunctuation_;
};

/// Fills in the letter case and the kept punctuation from `vocabulary`, where `rules` leaves them unset.
TextRules settledRules(TextRules rules, const Vocabulary& vocabulary);

}  // namespace wavtune::speech
