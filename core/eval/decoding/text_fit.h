#pragma once

#include "core/eval/decoding/lexicon.h"

namespace wavtune {

/// How well a language model predicts some sentences.
struct TextFit {
    double perplexity = 0;    ///< over all words and sentence ends, unknown words included
    double unknownShare = 0;  ///< the out-of-vocabulary rate
};

/// The lexicon must have a language model. Texts are normalised.
TextFit measureTextFit(const Lexicon& lexicon, std::span<const std::string> texts);

/// Warns if the lexicon's language model, if any, seems to have been built from these evaluation texts.
void warnOfMemorisedText(const Lexicon& lexicon, std::span<const std::string> texts, Reporter& reporter);

}  // namespace wavtune
