#pragma once

#include <optional>
#include <string>
#include <vector>

namespace wavtune::speech {

/// How transcripts are rewritten for a model. They are saved with its vocabulary, so that it is scored as it
/// was trained.
struct TextRules {
    std::vector<std::string> charsToIgnore;
    std::vector<std::string> wordsToIgnore;  ///< whole words, or spans such as `[*]`
    std::vector<std::string> replacements;   ///< FROM=TO, in order
    bool keepPunctuation = false;
    /// The punctuation that is always kept. If this is unset, it is the punctuation in the vocabulary.
    std::optional<std::string> keptPunctuation;
    std::string letterCase;  ///< lower, upper or keep; empty for that of the vocabulary
    std::string language;    ///< the language for case folding, such as "tr"
    bool phonemes = false;   ///< the text is labels with spaces between

    static void fields(auto& self, auto visit) {
        visit("chars_to_ignore", self.charsToIgnore);
        visit("words_to_ignore", self.wordsToIgnore);
        visit("replacements", self.replacements);
        visit("keep_punctuation", self.keepPunctuation);
        visit("kept_punctuation", self.keptPunctuation);
        visit("case", self.letterCase);
        visit("language", self.language);
        visit("phonemes", self.phonemes);
    }
};

}  // namespace wavtune::speech
