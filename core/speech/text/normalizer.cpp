#include "core/speech/text/normalizer.h"

#include <algorithm>

#include <unicode/uchar.h>

#include "core/base/error.h"
#include "core/base/unicode.h"
#include "core/config/value_syntax.h"

namespace wavtune::speech {
namespace {

constexpr std::u32string_view kApostrophes = U"'’‘ʼʹ′`´";

/// Unicode calls these punctuation, but they are parts of words in Catalan, Tibetan and Hebrew.
constexpr std::u32string_view kMarksWithinWords = U"\u00B7\u0F0B\u05F3\u05F4";

constexpr uint32_t kWordCategories = U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK;

bool inCategories(char32_t character, uint32_t mask) {
    return (U_GET_GC_MASK(static_cast<UChar32>(character)) & mask) != 0;
}

/// Matches controls, soft hyphens, direction marks and the like. ZWNJ and ZWJ are excluded, because they are
/// part of the spelling in Persian and Indic scripts.
bool isInvisible(char32_t character) {
    return inCategories(character, U_GC_CC_MASK | U_GC_CF_MASK) && character != U'\u200C' &&
           character != U'\u200D';
}

bool separatesWords(char32_t punctuation) {
    constexpr char32_t kEthiopicWordSpace = U'\u1361';
    return inCategories(punctuation, U_GC_PD_MASK) || punctuation == U'/' || punctuation == U'…' ||
           punctuation == kEthiopicWordSpace;
}

bool isInsideWord(std::u32string_view text, size_t index) {
    return index > 0 && index + 1 < text.size() && inCategories(text[index - 1], kWordCategories) &&
           inCategories(text[index + 1], kWordCategories);
}

std::string_view withoutSentenceMarks(std::string_view word) {
    constexpr std::string_view kMarks = ".,;:!?\"";
    word.remove_prefix(std::min(word.find_first_not_of(kMarks), word.size()));
    return word.substr(0, word.find_last_not_of(kMarks) + 1);
}

}  // namespace

TextRules settledRules(TextRules rules, const Vocabulary& vocabulary) {
    if (rules.letterCase.empty()) {
        const LetterCase own = vocabulary.lowerCaseText() ? LetterCase::Lower : vocabulary.letterCase();
        rules.letterCase = own == LetterCase::Lower ? "lower" : own == LetterCase::Upper ? "upper" : "keep";
    }
    if (!rules.keptPunctuation) {
        std::u32string kept;
        for (const std::string& token : vocabulary.tokens()) {
            const std::u32string spelling = toCodePoints(token);
            if (spelling.size() == 1 && !vocabulary.isSpecial(token) &&
                (!inCategories(spelling[0], kWordCategories) ||
                 kApostrophes.find(spelling[0]) != std::u32string_view::npos)) {
                kept += spelling;
            }
        }
        rules.keptPunctuation = toUtf8(kept);
    }
    return rules;
}

Normalizer::Normalizer(const Vocabulary& vocabulary, TextRules rules)
    : rules_(settledRules(std::move(rules), vocabulary)) {
    const std::u32string kept = toCodePoints(rules_.keptPunctuation.value_or(""));
    kept_.insert(kept.begin(), kept.end());
    if (trimmed(vocabulary.special().delimiter).empty() && !vocabulary.find("|")) {
        reserved_.insert(U'|');  // A new or extended vocabulary takes it as its delimiter.
    }
    SpecialTokens::fields(vocabulary.special(), [this](const char* /*key*/, const std::string& token) {
        if (const std::u32string spelling = toCodePoints(token); rules_.phonemes && !token.empty()) {
            ignoredWords_.insert(token);
        } else if (spelling.size() == 1) {
            reserved_.insert(spelling.front());
        }
    });
    for (const std::string& token : vocabulary.tokens()) {
        if (rules_.phonemes && !vocabulary.find(composed(token))) {
            labelSpellings_[composed(token)] = token;
        }
    }
    readIgnored();
    for (const std::string& rule : rules_.replacements) {
        if (!rule.empty()) {
            const auto [from, to] = config::splitReplacement(rule);
            replacements_.emplace_back(inCase(composed(from)), inCase(composed(to)));
        }
    }
    for (char32_t character = 0; character < isPlain_.size(); ++character) {
        isPlain_[character] = inCategories(character, kWordCategories) && !ignored_.contains(character) &&
                              !reserved_.contains(character);
    }
}

void Normalizer::readIgnored() {
    for (const std::string& entry : rules_.charsToIgnore) {
        // In ", ? ." the spaces only set the characters apart.
        const bool onlySpace = trimmed(entry).empty();
        for (const char32_t character : toCodePoints(inCase(composed(entry)))) {
            if (onlySpace || !isWhiteSpace(character)) {
                ignored_.insert(character);
            }
        }
    }
    for (const std::string& entry : rules_.wordsToIgnore) {
        const std::string words = inCase(composed(entry));
        for (const std::string_view word : splitAtWhiteSpace(words)) {
            if (const size_t star = word.find('*', 1); star < word.size() - 1) {
                ignoredSpans_.emplace_back(word.substr(0, star), word.substr(star + 1));
            } else {
                ignoredWords_.emplace(word);
            }
        }
    }
}

std::string Normalizer::normalize(std::string_view text) {
    const std::string original = composed(text);
    if (rules_.phonemes) {
        return normalizeLabels(withoutIgnoredSpans(original));
    }
    std::string folded = inCase(original);
    foldedCase_ = foldedCase_ || folded != original;

    const std::u32string characters =
        toCodePoints(withReplacements(withoutIgnoredWords(withoutIgnoredSpans(std::move(folded)))));
    std::u32string kept;
    kept.reserve(characters.size());
    for (size_t index = 0; index < characters.size(); ++index) {
        if (characters[index] < isPlain_.size() && isPlain_[characters[index]]) {
            kept += characters[index];
            continue;
        }
        const char32_t character = replacement(characters, index);
        const bool spareSpace = character == U' ' && (kept.empty() || kept.back() == U' ');
        if (character != 0 && !spareSpace && !ignored_.contains(character)) {
            kept += character;
        }
    }
    // Folding and removal can bring a letter and a mark together.
    return composed(trimmed(toUtf8(kept)));
}

std::string Normalizer::normalizeLabels(std::string_view text) const {
    std::string labels;
    for (const std::string_view written : splitAtWhiteSpace(text)) {
        const auto rule =
            std::ranges::find(replacements_, written, &decltype(replacements_)::value_type::first);
        for (const std::string_view replaced :
             splitAtWhiteSpace(rule == replacements_.end() ? written : rule->second)) {
            std::u32string characters = toCodePoints(replaced);
            std::erase_if(characters, [this](char32_t each) { return ignored_.contains(each); });
            const std::string label = composed(toUtf8(characters));
            if (!label.empty() && !ignoredWords_.contains(written) && !ignoredWords_.contains(label)) {
                labels += labels.empty() ? "" : " ";
                labels += labelSpellings_.contains(label) ? labelSpellings_.at(label) : label;
            }
        }
    }
    return labels;
}

std::string Normalizer::inCase(std::string_view text) const {
    if (rules_.phonemes || rules_.letterCase == "keep") {
        return std::string(text);
    }
    return rules_.letterCase == "upper" ? upperCased(text, rules_.language)
                                        : lowerCased(text, rules_.language);
}

std::string Normalizer::withoutIgnoredSpans(std::string text) const {
    for (const auto& [opening, closing] : ignoredSpans_) {
        std::string kept;
        size_t from = 0;
        for (size_t start = text.find(opening); start != std::string::npos;
             start = text.find(opening, from)) {
            const size_t end = text.find(closing, start + opening.size());
            if (end == std::string::npos) {
                break;
            }
            kept.append(text, from, start - from) += ' ';
            from = end + closing.size();
        }
        text = kept.append(text, from);
    }
    return text;
}

std::string Normalizer::withoutIgnoredWords(std::string text) const {
    if (ignoredWords_.empty()) {
        return text;
    }
    std::string kept;
    for (const std::string_view word : splitAtWhiteSpace(text)) {
        if (!ignoredWords_.contains(word) && !ignoredWords_.contains(withoutSentenceMarks(word))) {
            kept.append(word) += ' ';
        }
    }
    return kept;
}

std::string Normalizer::withReplacements(std::string text) const {
    for (const auto& [from, to] : replacements_) {
        std::string replaced;
        size_t done = 0;
        for (size_t found = text.find(from); found != std::string::npos; found = text.find(from, done)) {
            replaced.append(text, done, found - done) += to;
            done = found + from.size();
            if (replaced.size() > kMaxReplacedTextBytes) {
                throw InputError(
                    "--text_replacements grow a transcript past the limit of {} MiB; remove the "
                    "rules that feed each other",
                    kMaxReplacedTextBytes / kMiB);
            }
        }
        if (done > 0) {
            text = replaced.append(text, done);
        }
    }
    return text;
}

char32_t Normalizer::replacement(std::u32string_view text, size_t index) {
    const char32_t character = text[index];
    if (ignored_.contains(character)) {
        return 0;
    }
    if (isWhiteSpace(character) || reserved_.contains(character)) {
        return U' ';
    }
    if (kept_.contains(character)) {
        return character;
    }
    if (isInvisible(character)) {
        return 0;
    }
    if (rules_.keepPunctuation) {
        return character;
    }
    if (kApostrophes.find(character) != std::u32string_view::npos && isInsideWord(text, index)) {
        return U'\'';
    }
    if ((!inCategories(character, U_GC_P_MASK) && character != U'`' && character != U'´') ||
        (kMarksWithinWords.find(character) != std::u32string_view::npos && isInsideWord(text, index))) {
        return character;
    }
    removedPunctuation_.insert(character);
    return separatesWords(character) ? U' ' : 0;
}

}  // namespace wavtune::speech
