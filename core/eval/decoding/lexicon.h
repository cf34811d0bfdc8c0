#pragma once

#include "core/eval/ngram/letter_model.h"
#include "core/speech/text/vocabulary.h"

namespace wavtune::eval {

/// Sorted words, so that those with a common prefix are a range of them.
class WordList {
public:
    struct Entry {
        std::string text;
        NgramModel::WordId id = NgramModel::kUnknown;
    };
    using Range = std::span<const Entry>;

    WordList() = default;
    /// If entries have the same text, the first is kept.
    explicit WordList(std::vector<Entry> entries);

    Range all() const { return entries_; }
    /// Returns the words in `range` that continue with `next`. All of `range` share their first `known`
    /// bytes.
    static Range narrow(Range range, size_t known, std::string_view next);
    /// Returns the word in `range` that equals the range's common prefix of `length` bytes, or null.
    static const Entry* whole(Range range, size_t length);

private:
    std::vector<Entry> entries_;
};

/// The words that a beam search favours, spelt as the acoustic model's tokens spell them: a lower-case
/// language model serves an upper-case vocabulary.
class Lexicon {
public:
    /// `ngrams` may be null. If there are `unigrams`, no other word of the model counts as known. A hot word
    /// may be a phrase, of which each word is favoured.
    Lexicon(const speech::Vocabulary& vocabulary, std::shared_ptr<const NgramModel> ngrams,
            const std::vector<std::string>& unigrams, const std::vector<std::string>& hotWords);

    /// One that knows no word, but which letters follow which.
    Lexicon(const speech::Vocabulary& vocabulary, LetterModel letters)
        : Lexicon(vocabulary, nullptr, {}, {}) {
        letters_ = std::move(letters);
    }

    const std::optional<LetterModel>& letters() const { return letters_; }
    const NgramModel* ngrams() const { return ngrams_.get(); }
    const WordList& known() const { return known_; }
    const WordList& hot() const { return hot_; }

    /// The language model's ids for a normalised text.
    std::vector<NgramModel::WordId> idsOf(std::string_view text) const;

private:
    std::string inTokenSpelling(std::string_view word) const;

    speech::LetterCase letterCase_;
    speech::Vocabulary vocabulary_;
    std::shared_ptr<const NgramModel> ngrams_;
    std::optional<LetterModel> letters_;
    WordList known_;
    WordList hot_;
};

/// How well a language model predicts some sentences.
struct TextFit {
    double perplexity = 0;    ///< over all words and sentence ends, unknown words included
    double unknownShare = 0;  ///< the out-of-vocabulary rate
};

/// The lexicon must have a language model. Texts are normalised.
TextFit measureTextFit(const Lexicon& lexicon, std::span<const std::string> texts);

/// Warns if the lexicon's language model, if any, seems to have been built from these evaluation texts.
void warnOfMemorisedText(const Lexicon& lexicon, std::span<const std::string> texts, Reporter& reporter);

}  // namespace wavtune::eval
