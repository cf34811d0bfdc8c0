#include "core/text/labelling.h"

#include <algorithm>
#include <set>

#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/base/wording.h"
#include "core/text/normalizer.h"
#include "core/text/unicode.h"

namespace wavtune {
namespace {

enum class VocabularyChange { None, Extend, Rebuild };

/// For one line of a log. Characters that would not show on their own are given by number.
std::string listCharacters(const std::set<char32_t>& characters) {
    constexpr int kMostListed = 100;
    std::string list;
    int listed = 0;
    for (const char32_t character : characters) {
        if (listed++ == kMostListed) {
            return fmt::format("{} and {} more", list, characters.size() - kMostListed);
        }
        const bool shows =
            (U_GET_GC_MASK(static_cast<UChar32>(character)) & (U_GC_C_MASK | U_GC_M_MASK | U_GC_Z_MASK)) == 0;
        list += list.empty() ? "" : " ";
        list += shows ? toUtf8(character) : fmt::format("U+{:04X}", static_cast<uint32_t>(character));
    }
    return list;
}

std::optional<UScriptCode> scriptOfLetter(char32_t character) {
    UErrorCode status = U_ZERO_ERROR;
    const auto codePoint = static_cast<UChar32>(character);
    return u_isalpha(codePoint) != 0 ? std::optional(uscript_getScript(codePoint, &status)) : std::nullopt;
}

bool isMostlyAnotherScript(const Vocabulary& vocabulary, const std::vector<Clip>& clips) {
    std::set<std::optional<UScriptCode>> scripts;
    for (const std::string& token : vocabulary.tokens()) {
        if (const std::u32string spelling = toCodePoints(token); spelling.size() == 1) {
            scripts.insert(scriptOfLetter(spelling.front()));
        }
    }
    int64_t foreignLead = 0;
    for (const Clip& clip : clips) {
        for (const char32_t character : toCodePoints(clip.text)) {
            if (const auto script = scriptOfLetter(character)) {
                foreignLead += scripts.contains(script) ? -1 : 1;
            }
        }
    }
    return foreignLead > 0;
}

VocabularyChange chooseVocabularyChange(const std::optional<Vocabulary>& model,
                                        const std::vector<Clip>& train, const std::string& wanted) {
    if (wanted != "auto" && wanted != "keep" && wanted != "extend" && wanted != "rebuild") {
        throw InputError("--vocab must be auto, keep, extend or rebuild, not '{}'", printable(wanted));
    }
    if (!model && train.empty()) {
        throw InputError(
            "the model has no vocabulary (vocab.json), so it cannot transcribe; fine-tune it first, "
            "or choose a fine-tuned model");
    }
    if (!model && wanted == "keep") {
        throw InputError(
            "--vocab keep needs a model with a vocabulary (vocab.json), and this one has none; use --vocab "
            "auto");
    }
    if (train.empty() || wanted == "keep") {
        return VocabularyChange::None;
    }
    const bool rebuilds =
        !model || wanted == "rebuild" || (wanted == "auto" && isMostlyAnotherScript(*model, train));
    return rebuilds ? VocabularyChange::Rebuild : VocabularyChange::Extend;
}

void normalizeTranscripts(const Vocabulary& model, LetterCase letterCase, std::vector<Clip>& train,
                          std::vector<Clip>& eval, const LabelSettings& settings, Reporter& reporter) {
    Normalizer normalizer(model, letterCase, settings);
    for (std::vector<Clip>* clips : {&train, &eval}) {
        for (Clip& clip : *clips) {
            throwIfStopped();
            clip.text = normalizer.normalize(clip.text);
        }
    }
    if (normalizer.foldedCase()) {
        reporter.info(fmt::format("Folded the text to {} case, to match the vocabulary.",
                                  letterCase == LetterCase::Upper ? "upper" : "lower"));
    }
    if (!normalizer.removedPunctuation().empty()) {
        reporter.info("Removed punctuation from the text: " +
                      listCharacters(normalizer.removedPunctuation()));
    }
}

std::set<char32_t> uncoveredCharacters(const Vocabulary& vocabulary, const std::vector<Clip>& clips) {
    std::set<char32_t> characters;
    for (const Clip& clip : clips) {
        const std::u32string uncovered = vocabulary.uncovered(clip.text);
        characters.insert(uncovered.begin(), uncovered.end());
    }
    return characters;
}

Vocabulary extendedVocabulary(const Vocabulary& model, const std::set<char32_t>& characters) {
    std::vector<std::string> tokens = model.tokens();
    SpecialTokens special = model.special();
    for (const char32_t character : characters) {
        if (character == U' ') {
            special.delimiter = special.blank == "|" ? " " : "|";
        }
        const std::string token = character == U' ' ? special.delimiter : toUtf8(character);
        if (!model.find(token)) {
            tokens.push_back(token);
        }
    }
    return {std::move(tokens), std::move(special), model.lowerCaseText()};
}

/// In the order of HF's scripts: the delimiter, the characters by code point, unknown, blank.
Vocabulary vocabularyOf(const std::vector<Clip>& clips) {
    const SpecialTokens special{.blank = "[PAD]", .unknown = "[UNK]", .delimiter = "|"};
    std::vector<std::string> tokens{special.delimiter};
    for (const char32_t character : uncoveredCharacters(Vocabulary(), clips)) {
        if (character != U' ') {
            tokens.push_back(toUtf8(character));
        }
    }
    if (tokens.size() == 1) {
        throw InputError(
            "every training transcript is empty, so no vocabulary can be built; check "
            "--text_column_name and --chars_to_ignore");
    }
    tokens.insert(tokens.end(), {special.unknown, special.blank});
    return {std::move(tokens), special};
}

/// The class of `model` that means the same as `token` of the rebuilt, lower-case vocabulary `chosen`.
std::optional<int64_t> matchingClass(const Vocabulary& model, const Vocabulary& chosen,
                                     const std::string& token) {
    for (const auto role : {&SpecialTokens::blank, &SpecialTokens::unknown, &SpecialTokens::delimiter}) {
        if (token == chosen.special().*role) {
            return model.find(model.special().*role);
        }
    }
    const auto same = model.find(token);
    return same ? same : model.find(upperCased(token));
}

void reportVocabulary(const Labelling& labelling, VocabularyChange change, Reporter& reporter) {
    const Vocabulary& vocabulary = labelling.vocabulary;
    std::set<char32_t> added;
    for (int64_t id = 0; id < vocabulary.size(); ++id) {
        const std::u32string spelling = toCodePoints(vocabulary.token(id));
        if (labelling.headRows[id] < 0 && spelling.size() == 1) {
            added.insert(spelling.front());
        }
    }
    const std::string named =
        countOf(std::ssize(added), "new character") + (added.empty() ? "." : ": ") + listCharacters(added);
    if (change == VocabularyChange::Rebuild) {
        reporter.info(fmt::format("Built a vocabulary of {} classes from the training text, with {}",
                                  vocabulary.size(), named));
    } else if (!added.empty()) {
        reporter.info(
            fmt::format("Extended the model's vocabulary to {} classes, with {}", vocabulary.size(), named));
    }
}

void warnOfUncoveredText(const Vocabulary& vocabulary, const std::vector<Clip>& train,
                         const std::vector<Clip>& eval, Reporter& reporter) {
    if (const auto characters = uncoveredCharacters(vocabulary, train); !characters.empty()) {
        reporter.warning(
            fmt::format("Training characters that the vocabulary lacks {} (--vocab extend adds them): {}",
                        vocabulary.special().unknown.empty() ? "are left out" : "become the unknown token",
                        listCharacters(characters)));
    }
    if (const auto characters = uncoveredCharacters(vocabulary, eval); !characters.empty()) {
        reporter.warning("Evaluation characters that the vocabulary lacks will count as errors: " +
                         listCharacters(characters));
    }
}

}  // namespace

Labelling prepareLabels(const std::optional<Vocabulary>& modelVocabulary, std::vector<Clip>& train,
                        std::vector<Clip>& eval, const LabelSettings& settings, Reporter& reporter) {
    const VocabularyChange change = chooseVocabularyChange(modelVocabulary, train, settings.vocab);
    const Vocabulary model = modelVocabulary.value_or(Vocabulary());
    const bool lowerCase = change == VocabularyChange::Rebuild || model.lowerCaseText();
    normalizeTranscripts(model, lowerCase ? LetterCase::Lower : model.letterCase(), train, eval, settings,
                         reporter);

    Labelling labelling{model};
    if (change == VocabularyChange::Rebuild) {
        labelling.vocabulary = vocabularyOf(train);
    } else if (change == VocabularyChange::Extend) {
        labelling.vocabulary = extendedVocabulary(model, uncoveredCharacters(model, train));
    }
    for (int64_t id = 0; id < labelling.vocabulary.size(); ++id) {
        if (change == VocabularyChange::Rebuild) {
            labelling.headRows.push_back(
                matchingClass(model, labelling.vocabulary, labelling.vocabulary.token(id)).value_or(-1));
        } else {
            labelling.headRows.push_back(id < model.size() ? id : -1);
        }
    }
    reportVocabulary(labelling, change, reporter);
    warnOfUncoveredText(labelling.vocabulary, train, eval, reporter);
    return labelling;
}

}  // namespace wavtune
