#pragma once

#include <functional>
#include <string>
#include <vector>

namespace wavtune::speech {

// What the characters between and around letters are. The same mark can be punctuation in one language and a
// letter in another, so TextRules holds the decision for a corpus.

/// The spellings that people use for one apostrophe. Unicode calls ʼ and ʹ letters, and the rest punctuation.
inline constexpr std::u32string_view kApostrophes = U"'’‘ʼʹ′`´";
/// Hawaiian's ʻokina, which Uzbek has beside ʼ.
inline constexpr char32_t kOkina = U'ʻ';

inline bool isApostrophe(char32_t character) {
    return kApostrophes.find(character) != std::u32string_view::npos;
}

/// A letter, a combining mark or a digit.
bool isWordCharacter(char32_t character);

bool isPunctuation(char32_t character);

/// Whether it is of a script that puts no spaces between words, such as Chinese or Thai.
bool needsNoSpaces(char32_t character);

/// An apostrophe that is not inside a word.
struct OuterApostrophe {
    size_t index = 0;
    std::string word;  ///< with it, in lower case and spelled with '; empty if it touches no word
    bool isQuote = false;
};

/// One that opens and the next that closes are quotation marks, unless `knownWords` has the word of either.
std::vector<OuterApostrophe> findOuterApostrophes(std::u32string_view text,
                                                  const std::vector<std::string>& knownWords);

/// A few words in round, square, angle or curly brackets.
struct Bracketed {
    std::string token;  ///< in lower case, with its brackets
    bool touchesWord = false;
};

/// `text` with a space for each bracketed token for which `isTag` holds.
std::string withoutTags(const std::string& text, const std::function<bool(const Bracketed&)>& isTag);

/// Whether transcribers commonly write it for what is not speech, as they do `[noise]` and `(( ))`.
bool isKnownTag(std::string_view token);

}  // namespace wavtune::speech
