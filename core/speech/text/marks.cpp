#include "core/speech/text/marks.h"

#include <algorithm>
#include <optional>
#include <set>

#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include "core/base/unicode.h"

namespace wavtune::speech {

namespace {

constexpr std::string_view kOpeningBrackets = "([<{";
constexpr std::string_view kClosingBrackets = ")]>}";
constexpr size_t kMaxTagBytes = 64;

bool hasCategory(char32_t character, uint32_t mask) {
    return (U_GET_GC_MASK(static_cast<UChar32>(character)) & mask) != 0;
}

/// The word that starts or ends with the apostrophe at `index`.
std::string wordAtApostrophe(std::u32string_view text, size_t index, bool starts) {
    const auto belongs = [](char32_t each) { return isWordCharacter(each) || isApostrophe(each); };
    size_t begin = index;
    size_t end = index + 1;
    while (starts && end < text.size() && belongs(text[end])) {
        ++end;
    }
    while (!starts && begin > 0 && belongs(text[begin - 1])) {
        --begin;
    }
    std::u32string word(text.substr(begin, end - begin));
    std::ranges::replace_if(word, isApostrophe, U'\'');
    return lowerCased(toUtf8(word));
}

/// The length of the bracketed token that `text` starts with, or 0. Its brackets may be doubled.
size_t bracketedLength(std::string_view text) {
    text = text.substr(0, kMaxTagBytes);
    const size_t depth = text.find_first_not_of(text.front());
    if (depth > 2) {
        return 0;
    }
    const size_t close =
        text.find(std::string(depth, kClosingBrackets.at(kOpeningBrackets.find(text.front()))));
    return close < text.find_first_of(kOpeningBrackets, depth) ? close + depth : 0;
}

}  // namespace

bool isWordCharacter(char32_t character) {
    return hasCategory(character, U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK);
}

bool isPunctuation(char32_t character) {
    return hasCategory(character, U_GC_P_MASK) || character == U'`' || character == U'´';
}

bool needsNoSpaces(char32_t character) {
    UErrorCode status = U_ZERO_ERROR;
    return character > 0x7F &&
           uscript_breaksBetweenLetters(uscript_getScript(static_cast<UChar32>(character), &status)) != 0;
}

std::vector<OuterApostrophe> findOuterApostrophes(std::u32string_view text,
                                                  const std::vector<std::string>& knownWords) {
    std::vector<OuterApostrophe> found;
    constexpr size_t kNone = SIZE_MAX;
    size_t opening = kNone;
    for (size_t index = 0; index < text.size(); ++index) {
        if (!isApostrophe(text[index]) || isWordCharacter(text[index])) {
            continue;
        }
        const bool ends = index > 0 && isWordCharacter(text[index - 1]);
        const bool starts = index + 1 < text.size() && isWordCharacter(text[index + 1]);
        if (starts && ends) {
            continue;
        }
        OuterApostrophe& mark = found.emplace_back(
            OuterApostrophe{index, starts || ends ? wordAtApostrophe(text, index, starts) : ""});
        if (std::ranges::count(knownWords, mark.word) > 0) {
            continue;
        }
        if (opening != kNone && !starts) {
            mark.isQuote = found[opening].isQuote = true;
            opening = kNone;
        } else if (starts || index == 0 || isWhiteSpace(text[index - 1])) {
            opening = found.size() - 1;
        }
    }
    return found;
}

std::string withoutTags(const std::string& text, const std::function<bool(const Bracketed&)>& isTag) {
    std::string kept;
    size_t done = 0;
    for (size_t open = text.find_first_of(kOpeningBrackets); open != std::string::npos;
         open = text.find_first_of(kOpeningBrackets, open + 1)) {
        const size_t length = open < done ? 0 : bracketedLength(std::string_view(text).substr(open));
        if (length == 0) {
            continue;
        }
        constexpr size_t kLongestCharacter = 4;
        const size_t before = std::min(open, kLongestCharacter);
        const char32_t last = open == 0 ? U' ' : toCodePoints(text.substr(open - before, before)).back();
        if (isTag({lowerCased(text.substr(open, length)), isWordCharacter(last) && !needsNoSpaces(last)})) {
            kept.append(text, done, open - done) += ' ';
            done = open + length;
        }
    }
    return done == 0 ? text : kept.append(text, done);
}

bool isKnownTag(std::string_view token) {
    // Those of Kaldi, Switchboard, Fisher, Babel, GigaSpeech, Common Voice and subtitles, without their
    // marks.
    static const std::set<std::string_view> kNames = {"",
                                                      "applause",
                                                      "beep",
                                                      "blankaudio",
                                                      "breath",
                                                      "breathes",
                                                      "breathing",
                                                      "chuckle",
                                                      "chuckles",
                                                      "clearsthroat",
                                                      "click",
                                                      "cough",
                                                      "coughing",
                                                      "coughs",
                                                      "crosstalk",
                                                      "disfluency",
                                                      "fil",
                                                      "filler",
                                                      "foreign",
                                                      "gasps",
                                                      "hes",
                                                      "hesitation",
                                                      "inaudible",
                                                      "indistinct",
                                                      "inhale",
                                                      "laugh",
                                                      "laughing",
                                                      "laughs",
                                                      "laughter",
                                                      "lipsmack",
                                                      "music",
                                                      "nonspeech",
                                                      "nospeech",
                                                      "nsn",
                                                      "oov",
                                                      "overlap",
                                                      "pause",
                                                      "sigh",
                                                      "sighs",
                                                      "sil",
                                                      "silence",
                                                      "sneeze",
                                                      "sniff",
                                                      "spn",
                                                      "throatclear",
                                                      "unclear",
                                                      "unintelligible",
                                                      "unk",
                                                      "unknown",
                                                      "xxx"};
    std::string name(token);
    std::erase_if(name, [](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) == 0; });
    return kNames.contains(name) || name.ends_with("noise");
}

}  // namespace wavtune::speech
