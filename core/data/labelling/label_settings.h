#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/speech/text/vocabulary.h"

namespace wavtune {

class Options;

/// What the user has asked of the text. Whatever is empty is left to the model.
struct LabelSettings {
    std::string vocab = "auto";  ///< auto, keep, extend or rebuild
    std::vector<std::string> charsToIgnore;
    std::optional<bool> keepPunctuation;
    std::vector<std::string> wordsToIgnore;
    std::vector<std::string> replacements;
    std::string letterCase;  ///< lower, upper or keep
    std::string language;
    std::optional<bool> phonemes;
    SpecialTokens special;  ///< of a new vocabulary
    bool coversEvaluation = false;
    bool ignoresUncovered = false;

    /// `saved`, with what is set here in its place.
    TextRules over(TextRules saved) const;
};

LabelSettings labelSettingsOf(const Options& options);

}  // namespace wavtune
