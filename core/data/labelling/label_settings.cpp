#include "core/data/labelling/label_settings.h"

#include "core/config/options.h"

namespace wavtune {
namespace {

/// As HF's run_asr.py defines them. Buckwalter spells Arabic with both cases, punctuation and `|`.
void applyOrthography(const std::string& orthography, LabelSettings& settings) {
    if (orthography == "timit" || orthography == "buckwalter") {
        settings.replacements.emplace_back("-= ");
    }
    if (orthography == "buckwalter") {
        settings.replacements.emplace_back("^=v");
        settings.wordsToIgnore.emplace_back("sil");
        settings.keepPunctuation = settings.keepPunctuation.value_or(true);
        if (settings.letterCase.empty()) {
            settings.letterCase = "keep";
        }
        if (settings.special.delimiter.empty()) {
            settings.special.delimiter = "/";
        }
    }
}

}  // namespace

TextRules LabelSettings::over(TextRules saved) const {
    const auto take = [](auto& rule, const auto& setting) {
        if (!setting.empty()) {
            rule = setting;
        }
    };
    take(saved.charsToIgnore, charsToIgnore);
    take(saved.wordsToIgnore, wordsToIgnore);
    take(saved.replacements, replacements);
    take(saved.letterCase, letterCase);
    take(saved.language, language);
    saved.keepPunctuation = keepPunctuation.value_or(saved.keepPunctuation);
    saved.phonemes = phonemes.value_or(saved.phonemes);
    return saved;
}

LabelSettings labelSettingsOf(const Options& options) {
    LabelSettings settings{.vocab = options.text("vocab"),
                           .charsToIgnore = options.list("chars_to_ignore"),
                           .wordsToIgnore = options.list("words_to_ignore"),
                           .replacements = options.list("text_replacements"),
                           .language = options.text("text_language"),
                           .special = {.blank = options.text("pad_token"),
                                       .unknown = options.text("unk_token"),
                                       .delimiter = options.text("word_delimiter_token")},
                           .coversEvaluation = options.flag("vocab_from_eval"),
                           .ignoresUncovered = options.flag("ignore_unknown_characters")};
    if (options.has("keep_punctuation")) {
        settings.keepPunctuation = options.flag("keep_punctuation");
    }
    if (options.text("text_case") != "auto") {
        settings.letterCase = options.text("text_case");
    }
    if (options.text("text_units") != "auto") {
        settings.phonemes = options.text("text_units") == "phonemes";
    }
    applyOrthography(options.text("orthography"), settings);
    return settings;
}

}  // namespace wavtune
