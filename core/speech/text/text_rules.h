#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/json.h"

namespace wavtune::speech {

/// How a corpus uses its marks.
struct Spelling {
    std::string apostrophe;  ///< the one letter for all apostrophes; empty if no corpus has been surveyed
    // The marks that are letters at the start of a word, inside it and at its end. ' stands for any
    // apostrophe.
    std::string initialMarks = "'";
    std::string medialMarks;
    std::string finalMarks = "'";
    std::vector<std::string> apostropheWords;  ///< common words whose outer apostrophe is never a quote
    std::vector<std::string> tags;             ///< the corpus's own, besides the known ones

    static void fields(auto& self, auto visit) {
        visit("apostrophe", self.apostrophe);
        visit("initial_marks", self.initialMarks);
        visit("medial_marks", self.medialMarks);
        visit("final_marks", self.finalMarks);
        visit("apostrophe_words", self.apostropheWords);
        visit("tags", self.tags);
    }
};

/// How transcripts are rewritten for a model. They are saved with its vocabulary, so that it is scored as it
/// was trained.
struct TextRules {
    std::vector<std::string> charsToIgnore;
    std::vector<std::string> wordsToIgnore;  ///< whole words, or spans such as `[*]`
    std::vector<std::string> replacements;   ///< FROM=TO, in order
    bool keepPunctuation = false;
    /// The punctuation that is always kept. If this is unset, it is the punctuation in the vocabulary.
    std::optional<std::string> keptPunctuation;
    std::string letterCase;                ///< lower, upper or keep; empty for that of the vocabulary
    std::string language;                  ///< the language for case folding, such as "tr"
    bool phonemes = false;                 ///< the text is labels with spaces between
    std::vector<std::string> letters;      ///< marks that stay wherever they stand
    std::vector<std::string> punctuation;  ///< marks that never stay
    std::vector<std::string> wordsToKeep;  ///< bracketed tokens that are no tags; `*` for all
    Spelling spelling;
    /// Version 1, of release 0.1.0, has no `spelling` and no tags, and joins the words around most
    /// punctuation.
    int version = kTextRulesVersion;

    bool hasSpelling() const { return version > 1; }

    static void fields(auto& self, auto visit) {
        visit("chars_to_ignore", self.charsToIgnore);
        visit("words_to_ignore", self.wordsToIgnore);
        visit("replacements", self.replacements);
        visit("keep_punctuation", self.keepPunctuation);
        visit("kept_punctuation", self.keptPunctuation);
        visit("case", self.letterCase);
        visit("language", self.language);
        visit("phonemes", self.phonemes);
        visit("letters", self.letters);
        visit("punctuation", self.punctuation);
        visit("words_to_keep", self.wordsToKeep);
        visit("spelling", self.spelling);
        visit("format_version", self.version);
    }
};

}  // namespace wavtune::speech
