#include "core/speech/text/normalizer.h"

#include <algorithm>

#include <unicode/uchar.h>

#include "core/base/error.h"
#include "core/base/unicode.h"
#include "core/config/value_syntax.h"

namespace wavtune::speech {
namespace {

/// Unicode calls these punctuation, but they are parts of words in Catalan, Tibetan and Hebrew.
constexpr std::u32string_view kMarksWithinWords = U"\u00B7\u0F0B\u05F3\u05F4";

/// Armenian puts its question, emphasis and exclamation marks over a word's vowel.
constexpr std::u32string_view kMarksOverVowels = U"\u055B\u055C\u055E";

/// Matches controls, soft hyphens, direction marks and the like. ZWNJ and ZWJ are excluded, because they are
/// part of the spelling in Persian and Indic scripts.
bool isInvisible(char32_t character) {
    return (U_GET_GC_MASK(static_cast<UChar32>(character)) & (U_GC_CC_MASK | U_GC_CF_MASK)) != 0 &&
           character != U'\u200C' && character != U'\u200D';
}

bool alwaysSeparatesWords(char32_t punctuation) {
    constexpr char32_t kEthiopicWordSpace = U'\u1361';
    return u_charType(static_cast<UChar32>(punctuation)) == U_DASH_PUNCTUATION || punctuation == U'/' ||
           punctuation == U'…' || punctuation == kEthiopicWordSpace;
}

bool isInsideWord(std::u32string_view text, size_t index) {
    return index > 0 && index + 1 < text.size() && isWordCharacter(text[index - 1]) &&
           isWordCharacter(text[index + 1]);
}

/// Whether the punctuation at `index` belongs to what surrounds it, or stands where no space would.
bool joinsItsNeighbours(std::u32string_view text, size_t index) {
    const auto isNoMark = [](char32_t each) { return !isPunctuation(each); };
    // Nothing joins across a long run of marks, so the search is short.
    constexpr size_t kLongestRun = 8;
    const std::u32string_view left = text.substr(0, index).substr(index - std::min(index, kLongestRun));
    const std::u32string_view right = text.substr(index + 1, kLongestRun);
    const auto last = std::find_if(left.rbegin(), left.rend(), isNoMark);
    const auto next = std::ranges::find_if(right, isNoMark);
    const char32_t before = last == left.rend() ? U' ' : *last;
    const char32_t after = next == right.end() ? U' ' : *next;
    const char32_t mark = text[index];
    const auto isDigit = [](char32_t each) { return u_isdigit(static_cast<UChar32>(each)) != 0; };
    const auto isHebrew = [](char32_t each) { return each >= U'\u05D0' && each <= U'\u05EA'; };
    return needsNoSpaces(before) || needsNoSpaces(after) ||
           kMarksOverVowels.find(mark) != std::u32string_view::npos ||
           (isInsideWord(text, index) &&
            (isApostrophe(mark) || (isDigit(before) && isDigit(after) && (mark == U'.' || mark == U',')) ||
             (mark == U'"' && isHebrew(before))));  // typed for the gershayim of an acronym
}

std::string_view withoutSentenceMarks(std::string_view word) {
    constexpr std::string_view kMarks = ".,;:!?\"";
    word.remove_prefix(std::min(word.find_first_not_of(kMarks), word.size()));
    return word.substr(0, word.find_last_not_of(kMarks) + 1);
}

}  // namespace

std::string apostropheOf(const Vocabulary& vocabulary) {
    for (const char32_t spelling : kApostrophes) {
        if (vocabulary.find(toUtf8(spelling))) {
            return toUtf8(spelling);
        }
    }
    return "'";
}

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
                (!isWordCharacter(spelling[0]) || isApostrophe(spelling[0]))) {
                kept += spelling;
            }
        }
        rules.keptPunctuation = toUtf8(kept);
    }
    return rules;
}

Normalizer::Normalizer(const Vocabulary& vocabulary, TextRules rules)
    : rules_(settledRules(std::move(rules), vocabulary)),
      apostrophe_(toCodePoints(rules_.spelling.apostrophe + apostropheOf(vocabulary)).front()),
      unknownToken_(vocabulary.special().unknown),
      foldsPredictions_(vocabulary.lowerCaseText() ||
                        (rules_.letterCase != "keep" && vocabulary.letterCase() == LetterCase::Mixed)) {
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
    readMarks();
    for (const std::string& rule : rules_.replacements) {
        if (!rule.empty()) {
            const auto [from, to] = config::splitReplacement(rule);
            replacements_.emplace_back(inCase(composed(from)), inCase(composed(to)));
        }
    }
    for (char32_t character = 0; character < isPlain_.size(); ++character) {
        isPlain_[character] =
            isWordCharacter(character) && !ignored_.contains(character) && !reserved_.contains(character);
    }
}

std::set<char32_t> Normalizer::charactersIn(const std::vector<std::string>& entries) const {
    std::set<char32_t> characters;
    for (const std::string& entry : entries) {
        // In ", ? ." the spaces only set the characters apart.
        const bool onlySpace = trimmed(entry).empty();
        for (const char32_t character : toCodePoints(inCase(composed(entry)))) {
            if (onlySpace || !isWhiteSpace(character)) {
                characters.insert(character);
            }
        }
    }
    return characters;
}

void Normalizer::readMarks() {
    const auto marksIn = [this](const std::vector<std::string>& entries) {
        std::set<char32_t> marks = charactersIn(entries);
        if (std::ranges::any_of(marks, isApostrophe)) {
            marks.insert(kApostrophes.begin(), kApostrophes.end());
        }
        return marks;
    };
    letters_ = marksIn(rules_.letters);
    punctuation_ = marksIn(rules_.punctuation);
    if (rules_.hasSpelling()) {
        initialMarks_ = marksIn({rules_.spelling.initialMarks});
        medialMarks_ = marksIn({rules_.spelling.medialMarks, "'"});
        finalMarks_ = marksIn({rules_.spelling.finalMarks});
    }
    for (const std::string& token : rules_.wordsToKeep) {
        keptTags_.insert(lowerCased(composed(token)));
    }
}

void Normalizer::readIgnored() {
    ignored_ = charactersIn(rules_.charsToIgnore);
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

std::string Normalizer::normalize(std::string_view text) const {
    TextChanges unwanted;
    return normalize(text, unwanted);
}

std::string Normalizer::normalize(std::string_view text, TextChanges& changes) const {
    const std::string original = composed(text);
    if (rules_.phonemes) {
        return normalizeLabels(withoutIgnoredSpans(original));
    }
    std::string folded = inCase(original);
    changes.foldedCase = changes.foldedCase || folded != original;
    const std::u32string characters = toCodePoints(
        withoutTags(withReplacements(withoutIgnoredWords(withoutIgnoredSpans(std::move(folded)))),
                    [&](const Bracketed& bracketed) { return isTag(bracketed, changes); }));

    std::optional<std::vector<OuterApostrophe>> outer;  // Most texts have no apostrophe.
    const auto isQuote = [&](size_t index) {
        if (!outer) {
            outer = findOuterApostrophes(characters, rules_.spelling.apostropheWords);
        }
        const auto found = std::ranges::lower_bound(*outer, index, {}, &OuterApostrophe::index);
        return found != outer->end() && found->index == index && found->isQuote;
    };
    std::u32string kept;
    kept.reserve(characters.size());
    for (size_t index = 0; index < characters.size(); ++index) {
        if (characters[index] < isPlain_.size() && isPlain_[characters[index]]) {
            kept += characters[index];
            continue;
        }
        const char32_t character =
            replacement(characters, index, isApostrophe(characters[index]) && isQuote(index), changes);
        const bool spareSpace = character == U' ' && (kept.empty() || kept.back() == U' ');
        if (character != 0 && !spareSpace && !ignored_.contains(character)) {
            kept += character;
        }
    }
    // Folding and removal can bring a letter and a mark together.
    return composed(trimmed(toUtf8(kept)));
}

std::string Normalizer::normalizePrediction(std::string_view text) const {
    if (rules_.phonemes) {
        return std::string(text);  // References take the vocabulary's spelling.
    }
    const bool hasApostrophe = !rules_.spelling.apostrophe.empty();
    std::string result;
    // Spaces stay as they are, since HF scores two delimiters as two spaces.
    for (const std::string_view written : cutAt(text, ' ')) {
        std::u32string characters =
            toCodePoints(foldsPredictions_ ? inCase(composed(written)) : composed(written));
        std::ranges::replace_if(
            characters, [&](char32_t each) { return hasApostrophe && isSpelledAsApostrophe(each); },
            apostrophe_);
        std::erase_if(characters, [this](char32_t each) { return ignored_.contains(each); });
        std::string word = toUtf8(characters);
        TextChanges unwanted;
        const auto isOwnTag = [&](const Bracketed& bracketed) {
            return bracketed.token.size() == word.size() && written != unknownToken_ &&
                   isTag(bracketed, unwanted);
        };
        if (written.empty() ||
            !(ignoredWords_.contains(word) || trimmed(withoutTags(word, isOwnTag)).empty())) {
            result.append(word).append(ignored_.contains(U' ') ? "" : " ");
        }
    }
    return composed(trimmed(result));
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

bool Normalizer::isTag(const Bracketed& bracketed, TextChanges& changes) const {
    const bool isOwn =
        !bracketed.touchesWord && std::ranges::count(rules_.spelling.tags, bracketed.token) > 0;
    if (!rules_.hasSpelling() || !(isOwn || isKnownTag(bracketed.token))) {
        return false;
    }
    ++changes.tags[bracketed.token];
    return !keepsTag(bracketed.token);
}

bool Normalizer::isSpelledAsApostrophe(char32_t character) const {
    return isApostrophe(character) && rules_.hasSpelling() && !rules_.keepPunctuation &&
           !(apostrophe_ == kOkina && character == U'ʼ');
}

bool Normalizer::standsAsLetter(std::u32string_view text, size_t index) const {
    // Such marks come in twos and threes, as in Mohawk's ó:' and Khoekhoe's //.
    const auto touchesWord = [&](int step) {
        constexpr int kLongestRun = 3;
        int64_t at = static_cast<int64_t>(index) + step;
        for (int run = 0; run < kLongestRun && at >= 0 && at < std::ssize(text); ++run, at += step) {
            if (isWordCharacter(text[at]) || !medialMarks_.contains(text[at])) {
                return isWordCharacter(text[at]);
            }
        }
        return false;
    };
    const char32_t mark = text[index];
    const bool before = touchesWord(-1);
    const bool after = touchesWord(1);
    return before && after
               ? medialMarks_.contains(mark)
               : (after && initialMarks_.contains(mark)) || (before && finalMarks_.contains(mark));
}

char32_t Normalizer::letterAt(std::u32string_view text, size_t index, bool isQuote) const {
    const char32_t character = text[index];
    if (punctuation_.contains(character)) {
        return 0;
    }
    if (isSpelledAsApostrophe(character)) {
        const bool stays = letters_.contains(character) || isWordCharacter(character) ||
                           (!isQuote && standsAsLetter(text, index));
        return stays ? apostrophe_ : 0;
    }
    if (rules_.keepPunctuation || kept_.contains(character) || letters_.contains(character)) {
        return character;
    }
    if (!rules_.hasSpelling() && isApostrophe(character) && isInsideWord(text, index)) {
        return U'\'';
    }
    const bool stays =
        !isPunctuation(character) || standsAsLetter(text, index) ||
        (kMarksWithinWords.find(character) != std::u32string_view::npos && isInsideWord(text, index));
    return stays ? character : 0;
}

char32_t Normalizer::replacement(std::u32string_view text, size_t index, bool isQuote,
                                 TextChanges& changes) const {
    const char32_t character = text[index];
    if (ignored_.contains(character)) {
        ++changes.ignored[character];
        return 0;
    }
    if (isWhiteSpace(character) || reserved_.contains(character)) {
        return U' ';
    }
    if (isInvisible(character) && !kept_.contains(character)) {
        return 0;
    }
    if (const char32_t letter = letterAt(text, index, isQuote); letter != 0) {
        if (ignored_.contains(letter)) {
            ++changes.ignored[letter];
        }
        return letter;
    }
    ++changes.removed[character];
    const bool separates =
        alwaysSeparatesWords(character) || (rules_.hasSpelling() && !joinsItsNeighbours(text, index));
    return separates ? U' ' : 0;
}

}  // namespace wavtune::speech
