#include "core/data/labelling/spelling.h"

#include <algorithm>
#include <map>
#include <set>

#include <unicode/uchar.h>

#include "core/base/unicode.h"
#include "core/data/labelling/scripts.h"
#include "core/speech/text/marks.h"

namespace wavtune::data {

namespace {

/// What is seen less often may be an accident.
constexpr int64_t kRegularUses = 3;
constexpr size_t kMaxListedTokens = 100;

using TokenCounts = std::map<std::string, int64_t>;

std::vector<std::string> commonestTokens(const TokenCounts& counts, int64_t leastCount) {
    std::vector<std::string> tokens;
    for (const auto& [token, count] : counts) {
        if (count >= leastCount) {
            tokens.push_back(token);
        }
    }
    std::ranges::stable_sort(tokens, std::greater(),
                             [&](const std::string& token) { return counts.at(token); });
    tokens.resize(std::min(tokens.size(), kMaxListedTokens));
    return tokens;
}

/// A bracketed token that recurs is a tag, unless its words are spoken more often outside brackets.
std::vector<std::string> findOwnTags(const std::vector<std::string>& texts) {
    constexpr size_t kMaxTagWords = 3;
    TokenCounts counts;
    std::string spoken = " ";
    for (const std::string& text : texts) {
        spoken +=
            speech::withoutTags(text,
                                [&counts](const speech::Bracketed& bracketed) {
                                    if (!bracketed.touchesWord && !speech::isKnownTag(bracketed.token) &&
                                        splitAtWhiteSpace(bracketed.token).size() <= kMaxTagWords) {
                                        ++counts[bracketed.token];
                                    }
                                    return true;
                                }) +
            ' ';
    }
    std::vector<std::string> tags = commonestTokens(counts, kRegularUses);
    spoken = tags.empty() ? "" : lowerCased(spoken);
    // Only round brackets are common in ordinary writing.
    std::erase_if(tags, [&](const std::string& tag) {
        const std::string words = ' ' + tag.substr(1, tag.size() - 2) + ' ';
        int64_t uses = 0;
        for (size_t at = tag.starts_with('(') ? spoken.find(words) : std::string::npos;
             at != std::string::npos; at = spoken.find(words, at + 1)) {
            ++uses;
        }
        return uses > counts.at(tag);
    });
    return tags;
}

void surveyApostrophes(const std::vector<std::u32string>& texts, speech::Spelling& spelling) {
    std::map<char32_t, int64_t> spellings;
    TokenCounts words;
    int64_t quotes = 0;
    int64_t unpaired = 0;
    for (const std::u32string& text : texts) {
        for (const char32_t character : text) {
            if (character == U'\'' || character == U'`' ||
                (character > 0x7F && (speech::isApostrophe(character) || character == speech::kOkina))) {
                ++spellings[character];
            }
        }
        for (const speech::OuterApostrophe& mark : speech::findOuterApostrophes(text, {})) {
            quotes += mark.isQuote ? 1 : 0;
            if (!mark.isQuote && !mark.word.empty()) {
                ++unpaired;
                ++words[mark.word];
            }
        }
    }
    if (!spellings.empty()) {
        const char32_t commonest =
            std::ranges::max_element(spellings, {}, [](auto& each) { return each.second; })->first;
        spelling.apostrophe = speech::isWordCharacter(commonest) ? toUtf8(commonest) : "'";
    }
    // Where quotations are much commoner, a lone mark is one whose partner is in another clip.
    if (4 * unpaired < quotes) {
        spelling.initialMarks = spelling.finalMarks = "";
    } else {
        spelling.apostropheWords = commonestTokens(words, 2);
    }
}

struct MarkUses {
    int64_t all = 0;
    int64_t initial = 0;
    int64_t medial = 0;
    int64_t final = 0;  ///< at the end of a word after which the sentence goes on
};

bool isLetterOfSpacedScript(char32_t character) {
    return speech::isWordCharacter(character) && u_isdigit(static_cast<UChar32>(character)) == 0 &&
           !speech::needsNoSpaces(character);
}

void countMarkUses(std::u32string_view text, std::map<char32_t, MarkUses>& marks) {
    const auto at = [text](size_t index) { return index < text.size() ? text[index] : U' '; };
    for (size_t index = 0; index < text.size(); ++index) {
        if (!speech::isPunctuation(text[index]) || speech::isApostrophe(text[index])) {
            continue;
        }
        MarkUses& uses = marks[text[index]];
        ++uses.all;
        const char32_t before = at(index - 1);
        const char32_t after = at(index + 1);
        // A capital after a small letter starts a sentence that lacks its space.
        const auto startsSentence = [before](char32_t next) {
            return u_islower(static_cast<UChar32>(before)) != 0 && u_isupper(static_cast<UChar32>(next)) != 0;
        };
        if (isLetterOfSpacedScript(after)) {
            uses.initial += isWhiteSpace(before) || before == text[index] ? 1 : 0;
            uses.medial +=
                isLetterOfSpacedScript(before) && (text[index] == U'-' || !startsSentence(after)) ? 1 : 0;
        } else if (isLetterOfSpacedScript(before) && after == U' ') {
            uses.final += isLetterOfSpacedScript(at(index + 2)) && !startsSentence(at(index + 2)) ? 1 : 0;
        }
    }
}

/// Brackets, quotes, dashes, commas and the like are letters in no orthography, however often they lack a
/// space.
bool mayBeLetter(char32_t mark) {
    const auto codePoint = static_cast<UChar32>(mark);
    if (std::u32string_view(U"!?:.-‐").find(mark) != std::u32string_view::npos) {
        return true;
    }
    constexpr std::u32string_view kOthers = U"¿¡…•\u055B\u055C\u055E";
    return (U_GET_GC_MASK(codePoint) & (U_GC_PO_MASK | U_GC_PC_MASK)) != 0 &&
           u_hasBinaryProperty(codePoint, UCHAR_TERMINAL_PUNCTUATION) == 0 &&
           u_hasBinaryProperty(codePoint, UCHAR_QUOTATION_MARK) == 0 &&
           kOthers.find(mark) == std::u32string_view::npos;
}

void surveyMarks(const std::vector<std::u32string>& texts, speech::Spelling& spelling) {
    std::map<char32_t, MarkUses> marks;
    int64_t words = 0;
    for (const std::u32string& text : texts) {
        countMarkUses(text, marks);
        words += std::ranges::count(text, U' ') + 1;
    }
    for (const auto& [mark, uses] : marks) {
        // Most languages join some words with these, so it takes more to make them letters.
        const bool isJoiner = std::u32string_view(U".-‐/").find(mark) != std::u32string_view::npos;
        const bool onlyJoins = isJoiner && mark != U'/';
        const int64_t inWords = uses.medial + (onlyJoins ? 0 : uses.initial);
        const bool isFrequent = 20 * inWords >= words;
        const bool isRegular = isJoiner
                                   ? inWords >= 10 && isFrequent
                                   : inWords >= kRegularUses &&
                                         (isFrequent || (500 * inWords >= words && 3 * inWords >= uses.all));
        if (!isRegular || !mayBeLetter(mark)) {
            continue;
        }
        spelling.medialMarks += toUtf8(mark);
        if (!onlyJoins) {
            spelling.initialMarks += toUtf8(mark);
            // These two also end sentences.
            const bool endsWords = (mark != U'!' && mark != U'?') || 10 * uses.final >= inWords;
            spelling.finalMarks += endsWords ? toUtf8(mark) : "";
        }
    }
}

std::string caseOfMostLetters(const std::vector<std::u32string>& texts) {
    int64_t upper = 0;
    int64_t lower = 0;
    for (const std::u32string& text : texts) {
        for (const char32_t character : text) {
            const int8_t type = u_charType(static_cast<UChar32>(character));
            upper += type == U_UPPERCASE_LETTER ? 1 : 0;
            lower += type == U_LOWERCASE_LETTER ? 1 : 0;
        }
    }
    return upper > lower ? "upper" : lower > 0 ? "lower" : "";
}

}  // namespace

SpellingSurvey surveySpelling(const std::vector<Clip>& clips) {
    // A sentence that many people have read counts once.
    std::vector<std::string_view> sample = sampledTexts(clips);
    std::ranges::sort(sample);
    sample.erase(std::unique(sample.begin(), sample.end()), sample.end());
    std::vector<std::string> texts(sample.size());
    std::ranges::transform(sample, texts.begin(), composed);

    speech::Spelling spelling{.tags = findOwnTags(texts)};
    const auto isTag = [&spelling](const speech::Bracketed& bracketed) {
        return speech::isKnownTag(bracketed.token) || std::ranges::count(spelling.tags, bracketed.token) > 0;
    };
    std::vector<std::u32string> spoken(texts.size());
    std::ranges::transform(texts, spoken.begin(), [&](const std::string& text) {
        return toCodePoints(speech::withoutTags(text, isTag));
    });
    surveyApostrophes(spoken, spelling);
    surveyMarks(spoken, spelling);
    return {std::move(spelling), caseOfMostLetters(spoken)};
}

}  // namespace wavtune::data
