#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/reporter.h"
#include "core/config/settings.h"
#include "core/data/clips/clip.h"
#include "core/speech/text/normalizer.h"
#include "core/speech/text/vocabulary.h"

namespace wavtune::data {

struct Labelling {
    speech::Vocabulary vocabulary;
    /// For each class, the row that it keeps from the model's own head, or -1 for a new row.
    std::vector<int64_t> headRows;
    speech::TextChanges changes;  ///< of the training text, or of the evaluation text if there is no other
    bool isWrittenWithoutSpaces = false;  ///< as Chinese, Japanese and Thai are, so that WER says little
};

/// Chooses the vocabulary from the model's own and the training text, and rewrites every clip's text as it
/// will be trained and scored. Reports folded case, removed punctuation and new characters.
Labelling prepareLabels(const std::optional<speech::Vocabulary>& modelVocabulary, std::vector<Clip>& train,
                        std::vector<Clip>& eval, const config::LabelSettings& settings, Reporter& reporter);

/// The class of `model` that means the same as `token` of the vocabulary `chosen`.
std::optional<int64_t> matchingClass(const speech::Vocabulary& model, const speech::Vocabulary& chosen,
                                     const std::string& token);

/// Fills in Clip::sourceText, before the texts are normalised. prepareLabels does it for the evaluation
/// clips.
void keepSourceTexts(std::vector<Clip>& clips);

/// Tells of the case, the marks and the tags, and of the options that decide otherwise.
void reportTextChanges(const speech::TextRules& rules, const speech::TextChanges& changes,
                       Reporter& reporter);

/// Returns `saved`, overridden by whatever `settings` sets.
speech::TextRules textRulesOf(const config::LabelSettings& settings, speech::TextRules saved = {});

}  // namespace wavtune::data
