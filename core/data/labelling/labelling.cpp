#include "core/data/labelling/labelling.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/stop_signal.h"
#include "core/base/unicode.h"
#include "core/data/labelling/scripts.h"
#include "core/speech/omnilingual/omnilingual.h"
#include "core/speech/text/normalizer.h"

namespace wavtune::data {
namespace {

enum class VocabularyChange { None, Extend, Rebuild };

bool suitsTheText(const speech::Vocabulary& model, const std::vector<Clip>& train,
                  const config::LabelSettings& settings) {
    const std::string& delimiter = settings.delimiterToken;
    if (settings.phonemes.value_or(model.hasPhonemes())) {
        return model.hasPhonemes();
    }
    // Of Omnilingual's 10,000 classes, a new vocabulary keeps the rows of the text's own letters.
    return !model.hasPhonemes() && !speech::omnilingual::isWholeVocabulary(model) &&
           (delimiter.empty() || delimiter == model.special().delimiter) &&
           !isMostlyAnotherScript(model, train);
}

VocabularyChange chooseVocabularyChange(const std::optional<speech::Vocabulary>& model,
                                        const std::vector<Clip>& train,
                                        const config::LabelSettings& settings) {
    const std::string& wanted = settings.vocab;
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
        !model || wanted == "rebuild" || (wanted == "auto" && !suitsTheText(*model, train, settings));
    return rebuilds ? VocabularyChange::Rebuild : VocabularyChange::Extend;
}

/// A new vocabulary means new text, to which the model's saved rules do not apply.
speech::TextRules chooseTextRules(const speech::Vocabulary& model, bool rebuilds,
                                  const std::vector<Clip>& train, const config::LabelSettings& settings,
                                  Reporter& reporter) {
    speech::TextRules rules =
        textRulesOf(settings, rebuilds ? speech::TextRules{.letterCase = "lower"} : model.rules());
    if (!rebuilds && settings.letterCase != "keep") {  // In the other case, every letter would be a new one.
        rules.letterCase = model.rules().letterCase;
    }
    if (rebuilds && model.hasPhonemes()) {
        rules.keptPunctuation = "";
        rules.phonemes = settings.phonemes.value_or(true);
    }
    if (rules.language.empty() && !rules.phonemes && tellsDottedFromDotlessI(train)) {
        rules.language = "tr";
        reporter.info(
            "The text has ı or İ, so I folds to ı as in Turkish; --text_language chooses otherwise.");
    }
    return speech::settledRules(std::move(rules), model);
}

/// The special tokens of a new vocabulary, with no text yet.
speech::Vocabulary bareVocabulary(const speech::SpecialTokens& asked, const speech::TextRules& rules) {
    const auto askedOr = [](const std::string& token, const char* usual) {
        return token.empty() ? usual : token;
    };
    const speech::SpecialTokens special{.blank = askedOr(asked.blank, "[PAD]"),
                                        .unknown = askedOr(asked.unknown, "[UNK]"),
                                        .delimiter = askedOr(asked.delimiter, "|")};
    if (std::set{special.blank, special.unknown, special.delimiter}.size() < 3) {
        throw InputError("--pad_token, --unk_token and --word_delimiter_token must differ");
    }
    std::vector<std::string> tokens{special.unknown, special.blank};
    if (!rules.phonemes) {
        tokens.insert(tokens.begin(), special.delimiter);
    }
    return {std::move(tokens), special, false, rules};
}

void normalizeTranscripts(const speech::Vocabulary& vocabulary, std::vector<Clip>& train,
                          std::vector<Clip>& eval, Reporter& reporter, bool onlyDeletes = false) {
    constexpr int64_t kClipsPerReport = 50'000;
    speech::TextRules rules = vocabulary.rules();
    if (onlyDeletes) {
        rules.replacements.clear();
    }
    speech::Normalizer normalizer(vocabulary, std::move(rules));
    const int64_t total = std::ssize(train) + std::ssize(eval);
    int64_t done = 0;
    for (std::vector<Clip>* clips : {&train, &eval}) {
        for (Clip& clip : *clips) {
            throwIfStopped();
            // Assigning a view reuses the string's memory.
            clip.text.assign(std::string_view(normalizer.normalize(clip.text)));
            if (++done % kClipsPerReport == 0 || (done == total && total > kClipsPerReport)) {
                reporter.progress({"Normalising text", done, total, "clips"});
            }
        }
    }
    if (normalizer.foldedCase()) {
        reporter.info(fmt::format("Folded the text to {} case, to match the vocabulary.",
                                  vocabulary.rules().letterCase));
    }
    std::set<std::string> removed;
    for (const char32_t mark : normalizer.removedPunctuation()) {
        removed.insert(toUtf8(mark));
    }
    if (!removed.empty()) {
        reporter.info("Removed punctuation from the text: " + listTextUnits(removed));
    }
}

/// The characters, or the phonemes, that have no class.
std::set<std::string> uncoveredUnits(const speech::Vocabulary& vocabulary, const std::vector<Clip>& clips) {
    std::set<std::string> units;
    for (const Clip& clip : clips) {
        vocabulary.collectUncovered(clip.text, units);
    }
    return units;
}

speech::Vocabulary vocabularyIgnoring(const speech::Vocabulary& model, const std::set<std::string>& units,
                                      Reporter& reporter) {
    speech::TextRules rules = model.rules();
    std::vector<std::string>& ignored = rules.phonemes ? rules.wordsToIgnore : rules.charsToIgnore;
    ignored.insert(ignored.end(), units.begin(), units.end());
    if (!units.empty()) {
        reporter.info("Deleted from the text what the vocabulary lacks: " + listTextUnits(units));
    }
    return {model.tokens(), model.special(), model.lowerCaseText(), std::move(rules)};
}

speech::Vocabulary extendedVocabulary(const speech::Vocabulary& model, const std::set<std::string>& units) {
    std::vector<std::string> tokens = model.tokens();
    speech::SpecialTokens special = model.special();
    for (const std::string& unit : units) {
        if (unit == " ") {
            special.delimiter = special.blank == "|" ? " " : "|";
        }
        if (const std::string& token = unit == " " ? special.delimiter : unit; !model.find(token)) {
            tokens.push_back(token);
        }
    }
    return {std::move(tokens), std::move(special), model.lowerCaseText(), model.rules()};
}

/// In the order of HF's scripts: the delimiter, the characters by code point, unknown, blank.
speech::Vocabulary filledVocabulary(const speech::Vocabulary& bare, const std::set<std::string>& units) {
    if (units.empty()) {
        throw InputError(
            "every training transcript is empty, so no vocabulary can be built; check "
            "--text_column_name and --chars_to_ignore");
    }
    std::vector<std::string> tokens = bare.tokens();
    tokens.insert(tokens.end() - 2, units.begin(), units.end());
    return {std::move(tokens), bare.special(), false, bare.rules()};
}

/// The class of `model` that means the same as `token` of the rebuilt vocabulary `chosen`.
std::optional<int64_t> matchingClass(const speech::Vocabulary& model, const speech::Vocabulary& chosen,
                                     const std::string& token) {
    for (const auto role : {&speech::SpecialTokens::blank, &speech::SpecialTokens::unknown,
                            &speech::SpecialTokens::delimiter}) {
        if (token == chosen.special().*role) {
            return model.find(model.special().*role);
        }
    }
    for (const std::string& spelling : {token, upperCased(token), lowerCased(token)}) {
        if (model.find(spelling) && !model.isSpecial(spelling)) {
            return model.find(spelling);
        }
    }
    return std::nullopt;
}

void reportVocabulary(const Labelling& labelling, VocabularyChange change, Reporter& reporter) {
    const speech::Vocabulary& vocabulary = labelling.vocabulary;
    std::set<std::string> added;
    for (int64_t id = 0; id < vocabulary.size(); ++id) {
        if (labelling.headRows[id] < 0 && !vocabulary.isSpecial(vocabulary.token(id))) {
            added.insert(vocabulary.token(id));
        }
    }
    const std::string named =
        countOf(std::ssize(added), vocabulary.hasPhonemes() ? "new phoneme" : "new character") +
        (added.empty() ? "." : ": ") + listTextUnits(added);
    if (change == VocabularyChange::Rebuild) {
        reporter.info(fmt::format("Built a vocabulary of {} classes from the training text, with {}",
                                  vocabulary.size(), named));
    } else if (!added.empty()) {
        reporter.info(
            fmt::format("Extended the model's vocabulary to {} classes, with {}", vocabulary.size(), named));
    }
}

void warnOfUncoveredText(const speech::Vocabulary& vocabulary, const std::set<std::string>& inTraining,
                         const std::set<std::string>& inEvaluation, Reporter& reporter) {
    const char* units = vocabulary.hasPhonemes() ? "phonemes" : "characters";
    if (!inTraining.empty()) {
        reporter.warning(
            fmt::format("Training {} that the vocabulary lacks {} (--vocab extend adds them): {}", units,
                        vocabulary.special().unknown.empty() ? "are left out" : "become the unknown token",
                        listTextUnits(inTraining)));
    }
    if (!inEvaluation.empty()) {
        reporter.warning(fmt::format("Evaluation {} that the vocabulary lacks will count as errors: {}",
                                     units, listTextUnits(inEvaluation)));
    }
}

}  // namespace

Labelling prepareLabels(const std::optional<speech::Vocabulary>& modelVocabulary, std::vector<Clip>& train,
                        std::vector<Clip>& eval, const config::LabelSettings& settings, Reporter& reporter) {
    const VocabularyChange change = chooseVocabularyChange(modelVocabulary, train, settings);
    const bool rebuilds = change == VocabularyChange::Rebuild;
    const speech::Vocabulary model = modelVocabulary.value_or(speech::Vocabulary());
    const speech::TextRules rules = chooseTextRules(model, rebuilds, train, settings, reporter);
    const speech::Vocabulary start =
        rebuilds ? bareVocabulary({.blank = settings.blankToken,
                                   .unknown = settings.unknownToken,
                                   .delimiter = settings.delimiterToken},
                                  rules)
                 : speech::Vocabulary(model.tokens(), model.special(), model.lowerCaseText(), rules);
    normalizeTranscripts(start, train, eval, reporter);

    std::set<std::string> uncovered = uncoveredUnits(start, train);
    Labelling labelling{start};
    if (change == VocabularyChange::None && settings.ignoresUncovered) {
        uncovered.merge(uncoveredUnits(start, eval));
        labelling.vocabulary = vocabularyIgnoring(start, std::exchange(uncovered, {}), reporter);
        normalizeTranscripts(labelling.vocabulary, train, eval, reporter, /*onlyDeletes=*/true);
    } else if (change != VocabularyChange::None) {
        if (settings.coversEvaluation) {
            uncovered.merge(uncoveredUnits(start, eval));
        }
        labelling.vocabulary =
            rebuilds ? filledVocabulary(start, uncovered) : extendedVocabulary(start, uncovered);
        uncovered.clear();
    }
    const speech::Vocabulary& chosen = labelling.vocabulary;
    for (int64_t id = 0; id < chosen.size(); ++id) {
        if (rebuilds) {
            labelling.headRows.push_back(matchingClass(model, chosen, chosen.token(id)).value_or(-1));
        } else {
            labelling.headRows.push_back(id < model.size() ? id : -1);
        }
    }
    labelling.isWrittenWithoutSpaces = !rules.phonemes && isWrittenWithoutSpaces(eval.empty() ? train : eval);
    reportVocabulary(labelling, change, reporter);
    warnOfUncoveredText(chosen, uncovered, uncoveredUnits(chosen, eval), reporter);
    return labelling;
}

speech::TextRules textRulesOf(const config::LabelSettings& settings, speech::TextRules saved) {
    const auto take = [](auto& rule, const auto& setting) {
        if (!setting.empty()) {
            rule = setting;
        }
    };
    take(saved.charsToIgnore, settings.charsToIgnore);
    take(saved.wordsToIgnore, settings.wordsToIgnore);
    take(saved.replacements, settings.replacements);
    take(saved.letterCase, settings.letterCase);
    take(saved.language, settings.language);
    saved.keepPunctuation = settings.keepPunctuation.value_or(saved.keepPunctuation);
    saved.phonemes = settings.phonemes.value_or(saved.phonemes);
    return saved;
}

}  // namespace wavtune::data
