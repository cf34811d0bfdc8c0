#include "core/data/labelling/scripts.h"

#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include "core/base/format.h"
#include "core/base/unicode.h"

namespace wavtune::data {
namespace {

std::optional<UScriptCode> scriptOfLetter(char32_t character) {
    UErrorCode status = U_ZERO_ERROR;
    const auto codePoint = static_cast<UChar32>(character);
    return u_isalpha(codePoint) != 0 ? std::optional(uscript_getScript(codePoint, &status)) : std::nullopt;
}

bool holdsForMostLetters(const std::vector<Clip>& clips, const auto& holds) {
    int64_t lead = 0;
    for (const std::string_view text : sampledTexts(clips)) {
        for (const char32_t character : toCodePoints(text)) {
            if (const auto script = scriptOfLetter(character)) {
                lead += holds(*script) ? 1 : -1;
            }
        }
    }
    return lead > 0;
}

}  // namespace

std::vector<std::string_view> sampledTexts(const std::vector<Clip>& clips) {
    constexpr size_t kMaxSampled = 20'000;
    std::vector<std::string_view> texts;
    for (size_t index = 0; index < clips.size(); index += clips.size() / kMaxSampled + 1) {
        texts.emplace_back(clips[index].text);
    }
    return texts;
}

bool isOrdinaryText(const speech::Vocabulary& phonemes, const std::vector<Clip>& clips) {
    constexpr int kLettersOfWord = 3;
    const auto isFullLetter = [](char32_t character) {
        const auto codePoint = static_cast<UChar32>(character);
        return u_isalpha(codePoint) != 0 && u_charType(codePoint) != U_MODIFIER_LETTER;
    };
    int64_t labels = 0;
    int64_t words = 0;
    for (const std::string_view text : sampledTexts(clips)) {
        for (const std::string_view label : splitAtWhiteSpace(text)) {
            ++labels;
            const bool isLong = std::ranges::count_if(toCodePoints(label), isFullLetter) >= kLettersOfWord;
            words += isLong && !phonemes.find(label) ? 1 : 0;
        }
    }
    return 5 * words > 2 * labels;  // TIMIT's closures and pauses are about a fifth of its labels.
}

bool isMostlyAnotherScript(const speech::Vocabulary& vocabulary, const std::vector<Clip>& clips) {
    std::set<std::optional<UScriptCode>> scripts;
    for (const std::string& token : vocabulary.tokens()) {
        if (const std::u32string spelling = toCodePoints(token); spelling.size() == 1) {
            scripts.insert(scriptOfLetter(spelling.front()));
        }
    }
    return holdsForMostLetters(clips, [&scripts](UScriptCode script) { return !scripts.contains(script); });
}

bool isWrittenWithoutSpaces(const std::vector<Clip>& clips) {
    return holdsForMostLetters(clips,
                               [](UScriptCode script) { return uscript_breaksBetweenLetters(script) != 0; });
}

bool tellsDottedFromDotlessI(const std::vector<Clip>& clips) {
    constexpr int64_t kOneIn = 5;
    int64_t lead = 0;
    for (const std::string_view text : sampledTexts(clips)) {
        const bool hasOne = text.find("ı") != std::string::npos || text.find("İ") != std::string::npos;
        lead += hasOne ? kOneIn - 1 : -1;
    }
    return lead > 0;
}

std::string listTextUnits(const std::set<std::string>& units) {
    constexpr int kMaxListed = 100;
    std::string list;
    int listed = 0;
    for (const std::string& unit : units) {
        if (listed++ == kMaxListed) {
            return fmt::format("{} and {} more", list, units.size() - kMaxListed);
        }
        const std::u32string characters = toCodePoints(unit);
        const bool shows = characters.size() != 1 || (U_GET_GC_MASK(static_cast<UChar32>(characters[0])) &
                                                      (U_GC_C_MASK | U_GC_M_MASK | U_GC_Z_MASK)) == 0;
        list += list.empty() ? "" : " ";
        list += shows ? printable(unit) : fmt::format("U+{:04X}", static_cast<uint32_t>(characters[0]));
    }
    return list;
}

}  // namespace wavtune::data
