#pragma once

#include <span>

#include "core/eval/ngram/ngram_model.h"
#include "core/speech/text/vocabulary.h"

namespace wavtune::eval {

/// An n-gram model of a vocabulary's classes, the space included. A few minutes of text teach it a language's
/// spelling, where a model of words would know hardly any word.
class LetterModel {
public:
    /// `texts` are normalised, and not all empty.
    LetterModel(const speech::Vocabulary& vocabulary, std::span<const std::string> texts);

    NgramModel::Context sentenceStart() const { return ngrams_->sentenceStart(); }
    NgramModel::Step score(const NgramModel::Context& context, int64_t id) const {
        return ngrams_->score(context, words_[id]);
    }

private:
    std::unique_ptr<NgramModel> ngrams_;
    std::vector<NgramModel::WordId> words_;  ///< by class
};

}  // namespace wavtune::eval
