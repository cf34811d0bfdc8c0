#include "core/data/labelling/labelling.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/stop_signal.h"
#include "core/base/unicode.h"
#include "core/data/labelling/scripts.h"
#include "core/data/labelling/spelling.h"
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

void refuseWordsForPhonemes(const speech::Vocabulary& model, const std::vector<Clip>& clips,
                            const config::LabelSettings& settings) {
    if (model.hasPhonemes() && !settings.phonemes && isOrdinaryText(model, clips)) {
        throw InputError(
            "the model writes phonemes, and the transcripts are ordinary words; give --text_units characters "
            "to train it on their letters, or write them as phonemes with spaces between and give "
            "--text_units "
            "phonemes");
    }
}

/// A model that goes on training remembers the marks and tags of its earlier corpora.
void takeSpelling(speech::Spelling found, speech::Spelling& saved) {
    for (const auto marks :
         {&speech::Spelling::initialMarks, &speech::Spelling::medialMarks, &speech::Spelling::finalMarks}) {
        for (const char32_t mark : toCodePoints(saved.*marks)) {
            const bool isNew = mark != U'\'' && (found.*marks).find(toUtf8(mark)) == std::string::npos;
            found.*marks += isNew ? toUtf8(mark) : "";
        }
    }
    std::ranges::copy_if(
        saved.tags, std::back_inserter(found.tags),
        [own = found.tags](const std::string& tag) { return std::ranges::count(own, tag) == 0; });
    saved = std::move(found);
}

/// The rules, and the case of the tokens: lower, upper, or empty to leave them.
std::pair<speech::TextRules, std::string> chooseTextRules(
    const speech::Vocabulary& model, VocabularyChange change, const std::vector<Clip>& train,
    const std::vector<Clip>& eval, const config::LabelSettings& settings, Reporter& reporter) {
    // A new vocabulary means new text, to which the model's saved rules do not apply.
    const bool rebuilds = change == VocabularyChange::Rebuild;
    speech::TextRules rules = textRulesOf(settings, rebuilds ? speech::TextRules() : model.rules());
    if (rebuilds && model.hasPhonemes()) {
        rules.keptPunctuation = "";
        rules.phonemes = settings.phonemes.value_or(true);
    }
    if (rules.language.empty() && !rules.phonemes && tellsDottedFromDotlessI(train)) {
        rules.language = "tr";
        reporter.info(
            "The text has ı or İ, so I folds to ı as in Turkish; --text_language chooses otherwise.");
    }

    std::string tokenCase = settings.letterCase == "keep" ? "" : settings.letterCase;
    const std::vector<Clip>& clips = train.empty() ? eval : train;
    const bool hasText = std::ranges::any_of(clips, [](const Clip& clip) { return !clip.text.empty(); });
    // A model that wavtune has trained is scored by the spelling that it has learnt.
    if (rules.hasSpelling() && !rules.phonemes && hasText && !settings.keepsSpelling &&
        (!train.empty() || rules.spelling.apostrophe.empty())) {
        SpellingSurvey survey = surveySpelling(clips);
        if (change == VocabularyChange::None || survey.spelling.apostrophe.empty()) {
            survey.spelling.apostrophe = rebuilds ? "'" : speech::apostropheOf(model);
        }
        takeSpelling(std::move(survey.spelling), rules.spelling);
        const bool followsText = rebuilds || (change == VocabularyChange::Extend &&
                                              model.letterCase() != speech::LetterCase::Mixed);
        if (followsText && tokenCase.empty() && !survey.letterCase.empty()) {
            tokenCase = survey.letterCase;
            rules.letterCase = rules.letterCase == "keep" ? "keep" : tokenCase;
        }
    }
    if (rebuilds && rules.letterCase.empty()) {
        rules.letterCase = "lower";
    }
    return {speech::settledRules(std::move(rules), model), tokenCase};
}

/// The model's classes under the text's own case and apostrophe. Each keeps its id, and so its weights.
speech::Vocabulary respelledVocabulary(const speech::Vocabulary& model, const speech::TextRules& rules,
                                       const std::string& tokenCase) {
    const bool recases =
        !tokenCase.empty() && !rules.phonemes && model.letterCase() != speech::LetterCase::Mixed;
    const std::string ownApostrophe = speech::apostropheOf(model);
    std::vector<std::string> tokens = model.tokens();
    std::set<std::string> taken(tokens.begin(), tokens.end());
    for (std::string& token : tokens) {
        std::string spelling = token;
        if (token == ownApostrophe && !rules.spelling.apostrophe.empty() && !rules.keepPunctuation) {
            spelling = rules.spelling.apostrophe;
        } else if (recases && !model.isSpecial(token) && !token.starts_with('<') && !token.starts_with('[')) {
            spelling =
                tokenCase == "upper" ? upperCased(token, rules.language) : lowerCased(token, rules.language);
        }
        if (taken.insert(spelling).second) {
            token = std::move(spelling);
        }
    }
    return {std::move(tokens), model.special(), model.lowerCaseText() && !recases, rules};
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

/// Returns what it changed in the training text, or in the evaluation text if there is no other.
speech::TextChanges normalizeTranscripts(const speech::Normalizer& normalizer, std::vector<Clip>& train,
                                         std::vector<Clip>& eval, Reporter& reporter) {
    constexpr int64_t kClipsPerReport = 50'000;
    const int64_t total = std::ssize(train) + std::ssize(eval);
    int64_t done = 0;
    speech::TextChanges inTraining;
    speech::TextChanges inEvaluation;
    for (const auto& [clips, changes] : {std::pair(&train, &inTraining), {&eval, &inEvaluation}}) {
        for (Clip& clip : *clips) {
            throwIfStopped();
            // Assigning a view reuses the string's memory.
            clip.text.assign(std::string_view(normalizer.normalize(clip.text, *changes)));
            if (++done % kClipsPerReport == 0 || (done == total && total > kClipsPerReport)) {
                reporter.progress({"Normalising text", done, total, "clips"});
            }
        }
    }
    return train.empty() ? inEvaluation : inTraining;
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
    refuseWordsForPhonemes(model, train.empty() ? eval : train, settings);
    const auto [rules, tokenCase] = chooseTextRules(model, change, train, eval, settings, reporter);
    const speech::Vocabulary start = rebuilds ? bareVocabulary({.blank = settings.blankToken,
                                                                .unknown = settings.unknownToken,
                                                                .delimiter = settings.delimiterToken},
                                                               rules)
                                              : respelledVocabulary(model, rules, tokenCase);
    keepSourceTexts(eval);
    Labelling labelling{.vocabulary = start,
                        .changes = normalizeTranscripts(speech::Normalizer(start), train, eval, reporter)};
    reportTextChanges(rules, labelling.changes, reporter);

    std::set<std::string> uncovered = uncoveredUnits(start, train);

    if (change == VocabularyChange::None && settings.ignoresUncovered) {
        uncovered.merge(uncoveredUnits(start, eval));
        labelling.vocabulary = vocabularyIgnoring(start, std::exchange(uncovered, {}), reporter);
        speech::TextRules deletions = labelling.vocabulary.rules();
        deletions.replacements.clear();
        labelling.changes.ignored.merge(
            normalizeTranscripts({labelling.vocabulary, deletions}, train, eval, reporter).ignored);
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
    if (settings.knowsModel) {
        reportVocabulary(labelling, change, reporter);
        warnOfUncoveredText(chosen, uncovered, uncoveredUnits(chosen, eval), reporter);
    }

    return labelling;
}

std::optional<int64_t> matchingClass(const speech::Vocabulary& model, const speech::Vocabulary& chosen,
                                     const std::string& token) {
    for (const auto role :
         {&speech::SpecialTokens::blank, &speech::SpecialTokens::unknown, &speech::SpecialTokens::delimiter,
          &speech::SpecialTokens::begin, &speech::SpecialTokens::end}) {
        if (token == chosen.special().*role) {
            return model.find(model.special().*role);
        }
    }
    const bool isApostrophe = token == chosen.rules().spelling.apostrophe;
    for (const std::string& spelling :
         {token, upperCased(token), lowerCased(token), isApostrophe ? speech::apostropheOf(model) : token}) {
        if (model.find(spelling) && !model.isSpecial(spelling)) {
            return model.find(spelling);
        }
    }
    return std::nullopt;
}

void keepSourceTexts(std::vector<Clip>& clips) {
    for (Clip& clip : clips) {
        clip.sourceText = clip.text;
    }
}

void reportTextChanges(const speech::TextRules& rules, const speech::TextChanges& changes,
                       Reporter& reporter) {
    if (changes.foldedCase) {
        reporter.info(
            fmt::format("Folded the text to {} case; --text_case chooses otherwise.", rules.letterCase));
    }
    const auto list = [&reporter](const char* title, const std::set<std::string>& units, const char* remedy) {
        if (!units.empty()) {
            reporter.info(fmt::format("{}{}: {}", title, remedy, listTextUnits(units)));
        }
    };
    std::set<std::string> letters;
    for (const char32_t mark : toCodePoints(rules.keepPunctuation ? "" : rules.spelling.medialMarks)) {
        const auto names = [mark](const std::string& entry) {
            return entry.find(toUtf8(mark)) != std::string::npos;
        };
        if (!changes.ignored.contains(mark) && std::ranges::none_of(rules.punctuation, names)) {
            letters.insert(toUtf8(mark));
        }
    }
    list("Marks that the corpus uses as letters", letters, " (--punctuation removes one)");
    std::set<std::string> removed;
    for (const auto& [mark, count] : changes.removed) {
        removed.insert(toUtf8(mark));
    }
    list("Removed punctuation from the text", removed, " (--letters keeps a mark)");
    std::set<std::string> tags;
    const speech::Normalizer normalizer({}, rules);
    for (const auto& [tag, count] : changes.tags) {
        if (!normalizer.keepsTag(tag)) {
            tags.insert(tag);
        }
    }
    list("Removed tags from the text", tags, " (--words_to_keep keeps one)");
}

speech::TextRules textRulesOf(const config::LabelSettings& settings, speech::TextRules saved) {
    const auto take = [](auto& rule, const auto& setting) {
        if (!setting.empty()) {
            rule = setting;
        }
    };
    take(saved.charsToIgnore, settings.charsToIgnore);
    take(saved.wordsToIgnore, settings.wordsToIgnore);
    take(saved.wordsToKeep, settings.wordsToKeep);
    take(saved.letters, settings.letters);
    take(saved.punctuation, settings.punctuation);
    take(saved.replacements, settings.replacements);
    take(saved.letterCase, settings.letterCase);
    take(saved.language, settings.language);
    saved.keepPunctuation = settings.keepPunctuation.value_or(saved.keepPunctuation);
    saved.phonemes = settings.phonemes.value_or(saved.phonemes);
    return saved;
}

}  // namespace wavtune::data
