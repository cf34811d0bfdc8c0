#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/reporter.h"
#include "core/config/settings.h"
#include "core/data/clips/clip.h"
#include "core/speech/text/vocabulary.h"

namespace wavtune {

struct Labelling {
    Vocabulary vocabulary;
    /// Per class, the row of the model's own head that it keeps, or -1 for a new one.
    std::vector<int64_t> headRows;
    bool isWrittenWithoutSpaces = false;  ///< as Chinese, Japanese and Thai are, so that WER says little
};

/// Chooses the vocabulary from the model's own and the training text, and rewrites every clip's text as it
/// will be trained and scored. Reports folded case, removed punctuation and new characters.
Labelling prepareLabels(const std::optional<Vocabulary>& modelVocabulary, std::vector<Clip>& train,
                        std::vector<Clip>& eval, const LabelSettings& settings, Reporter& reporter);

/// `saved`, with whatever `settings` set in its place.
TextRules textRulesOf(const LabelSettings& settings, TextRules saved = {});

}  // namespace wavtune
