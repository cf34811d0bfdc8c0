#include "core/text/normalizer.h"

#include <unicode/uchar.h>

#include "core/text/unicode.h"

namespace wavtune {
namespace {

constexpr std::u32string_view kApostrophes = U"'’‘ʼʹ′`´";

bool inCategories(char32_t character, uint32_t mask) {
    return (U_GET_GC_MASK(static_cast<UChar32>(character)) & mask) != 0;
}

/// Controls, soft hyphens, direction marks and the like. The two joiners spell words in Persian and Indic
/// scripts.
bool isInvisible(char32_t character) {
    return inCategories(character, U_GC_CC_MASK | U_GC_CF_MASK) && character != U'\u200C' &&
           character != U'\u200D';
}

bool separatesWords(char32_t punctuation) {
    return inCategories(punctuation, U_GC_PD_MASK) || punctuation == U'/' || punctuation == U'…';
}

bool isInsideWord(std::u32string_view text, size_t index) {
    constexpr uint32_t kWordParts = U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK;
    return index > 0 && index + 1 < text.size() && inCategories(text[index - 1], kWordParts) &&
           inCategories(text[index + 1], kWordParts);
}

}  // namespace

Normalizer::Normalizer(const Vocabulary& vocabulary, LetterCase letterCase, const LabelSettings& settings)
    : letterCase_(letterCase), keepPunctuation_(settings.keepPunctuation) {
    const auto collect = [](std::set<char32_t>& characters, const std::string& token) {
        if (const std::u32string spelling = toCodePoints(token); spelling.size() == 1) {
            characters.insert(spelling.front());
        }
    };
    for (const std::string& token : vocabulary.tokens()) {
        collect(known_, token);
    }
    if (!known_.contains(U'|')) {  // A new or extended vocabulary takes it as its delimiter.
        reserved_.insert(U'|');
    }
    SpecialTokens::fields(vocabulary.special(),
                          [&](const char* /*key*/, const std::string& token) { collect(reserved_, token); });
    for (const std::string& entry : settings.charsToIgnore) {
        // In ", ? ." the spaces only set the characters apart.
        const bool onlySpace = trimmed(entry).empty();
        for (const char32_t character : toCodePoints(inCase(composed(entry)))) {
            if (onlySpace || !isWhiteSpace(character)) {
                ignored_.insert(character);
            }
        }
    }
}

std::string Normalizer::normalize(std::string_view text) {
    const std::string original = composed(text);
    const std::string folded = inCase(original);
    foldedCase_ = foldedCase_ || folded != original;

    const std::u32string characters = toCodePoints(folded);
    std::u32string kept;
    for (size_t index = 0; index < characters.size(); ++index) {
        const char32_t character = replacement(characters, index);
        const bool spareSpace = character == U' ' && (kept.empty() || kept.back() == U' ');
        if (character != 0 && !spareSpace && !ignored_.contains(character)) {
            kept += character;
        }
    }
    // Folding and removal can bring a letter and a mark together.
    return composed(trimmed(toUtf8(kept)));
}

std::string Normalizer::inCase(std::string_view text) const {
    if (letterCase_ == LetterCase::Mixed) {
        return std::string(text);
    }
    return letterCase_ == LetterCase::Upper ? upperCased(text) : lowerCased(text);
}

char32_t Normalizer::replacement(std::u32string_view text, size_t index) {
    const char32_t character = text[index];
    if (ignored_.contains(character)) {
        return 0;
    }
    if (isWhiteSpace(character) || reserved_.contains(character)) {
        return U' ';
    }
    if (known_.contains(character)) {
        return character;
    }
    if (isInvisible(character)) {
        return 0;
    }
    if (keepPunctuation_) {
        return character;
    }
    if (kApostrophes.find(character) != std::u32string_view::npos && isInsideWord(text, index)) {
        return U'\'';
    }
    if (!inCategories(character, U_GC_P_MASK) && character != U'`' && character != U'´') {
        return character;
    }
    removedPunctuation_.insert(character);
    return separatesWords(character) ? U' ' : 0;
}

}  // namespace wavtune
