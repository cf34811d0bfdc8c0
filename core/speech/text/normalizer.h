#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "core/speech/text/marks.h"
#include "core/speech/text/vocabulary.h"

namespace wavtune::speech {

/// Replacements that feed each other can double a text with every rule.
inline constexpr size_t kMaxReplacedTextBytes = 4 * kMiB;

/// What normalising has done to some transcripts.
struct TextChanges {
    bool foldedCase = false;
    std::map<char32_t, int64_t> removed;  ///< punctuation, with its counts
    std::map<char32_t, int64_t> ignored;
    std::map<std::string, int64_t> tags;  ///< with those that the rules keep
};

/// Rewrites transcripts as they are trained and scored. Safe in any thread.
class Normalizer {
public:
    /// Uses the rules that the vocabulary was trained with.
    explicit Normalizer(const Vocabulary& vocabulary) : Normalizer(vocabulary, vocabulary.rules()) {}
    Normalizer(const Vocabulary& vocabulary, TextRules rules);

    std::string normalize(std::string_view text) const;
    std::string normalize(std::string_view text, TextChanges& changes) const;

    /// Spells a model's output as normalize() spells references. The model has learnt the rules that depend
    /// on context, so these are left out.
    std::string normalizePrediction(std::string_view text) const;

    bool keepsTag(std::string_view token) const {
        return keptTags_.contains(token) || keptTags_.contains("*");
    }

private:
    void readIgnored();
    void readMarks();
    std::set<char32_t> charactersIn(const std::vector<std::string>& entries) const;
    std::string inCase(std::string_view text) const;
    std::string withoutIgnoredSpans(std::string text) const;
    std::string withoutIgnoredWords(std::string text) const;
    std::string withReplacements(std::string text) const;
    std::string normalizeLabels(std::string_view text) const;

    bool isTag(const Bracketed& bracketed, TextChanges& changes) const;
    bool isSpelledAsApostrophe(char32_t character) const;
    bool standsAsLetter(std::u32string_view text, size_t index) const;
    /// The letter that `text[index]` is, or 0 for punctuation.
    char32_t letterAt(std::u32string_view text, size_t index, bool isQuote) const;
    /// What takes the place of `text[index]`, or 0 to delete it.
    char32_t replacement(std::u32string_view text, size_t index, bool isQuote, TextChanges& changes) const;

    TextRules rules_;
    char32_t apostrophe_;
    std::string unknownToken_;
    bool foldsPredictions_;
    std::set<char32_t> kept_;  ///< because the model has them
    std::set<char32_t> letters_;
    std::set<char32_t> punctuation_;
    std::set<char32_t> initialMarks_;
    std::set<char32_t> medialMarks_;
    std::set<char32_t> finalMarks_;
    std::set<char32_t> ignored_;
    std::set<char32_t> reserved_;      ///< special tokens of one character, such as the delimiter
    std::array<bool, 128> isPlain_{};  ///< the ASCII letters and digits that no rule touches
    std::set<std::string, std::less<>> ignoredWords_;
    std::set<std::string, std::less<>> keptTags_;
    std::vector<std::pair<std::string, std::string>> ignoredSpans_;  ///< what opens and what closes each
    std::vector<std::pair<std::string, std::string>> replacements_;
    std::map<std::string, std::string> labelSpellings_;  ///< NFC to the vocabulary's decomposed phonemes
};

/// The vocabulary's class for an apostrophe, or ' if it has none.
std::string apostropheOf(const Vocabulary& vocabulary);

/// Fills in the letter case and the kept punctuation from `vocabulary`, where `rules` leaves them unset.
TextRules settledRules(TextRules rules, const Vocabulary& vocabulary);

}  // namespace wavtune::speech
