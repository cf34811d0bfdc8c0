#include "core/eval/decoding/lexicon.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/unicode.h"
#include "core/eval/ngram/arpa.h"
#include "core/speech/scoring/error_rate.h"

namespace wavtune {

WordList::WordList(std::vector<Entry> entries) : entries_(std::move(entries)) {
    std::ranges::stable_sort(entries_, {}, &Entry::text);
    const auto isSame = [](const Entry& one, const Entry& other) { return one.text == other.text; };
    entries_.erase(std::unique(entries_.begin(), entries_.end(), isSame), entries_.end());
}

WordList::Range WordList::narrow(Range range, size_t known, std::string_view next) {
    if (range.empty()) {
        return range;
    }
    const auto partOf = [&](const Entry& entry) {
        return std::string_view(entry.text).substr(known, next.size());
    };
    const auto first = std::ranges::lower_bound(range, next, {}, partOf);
    return {first, std::ranges::upper_bound(first, range.end(), next, {}, partOf)};
}

const WordList::Entry* WordList::whole(Range range, size_t length) {
    return !range.empty() && range.front().text.size() == length ? &range.front() : nullptr;
}

Lexicon::Lexicon(const Vocabulary& vocabulary, std::shared_ptr<const NgramModel> ngrams,
                 const std::vector<std::string>& unigrams, const std::vector<std::string>& hotWords)
    : letterCase_(vocabulary.hasPhonemes() ? LetterCase::Mixed : vocabulary.letterCase()),
      language_(vocabulary.rules().language),
      ngrams_(std::move(ngrams)) {
    std::vector<WordList::Entry> known;
    if (ngrams_) {
        for (const std::string& word : unigrams.empty() ? ngrams_->words() : unigrams) {
            if (const NgramModel::WordId id = ngrams_->find(word);
                id != NgramModel::kUnknown && !isNgramMarker(word)) {
                known.push_back({inTokenCase(word), id});
            }
        }
        if (known.empty()) {
            throw InputError(
                "no word of the language model {} is known. A binary file that was built without its words "
                "needs them in a unigrams.txt beside it; then name their folder",
                ngrams_->file().string());
        }
        // Where "The" and "the" fold to one word, the more probable one is kept.
        std::ranges::sort(known, [this](const WordList::Entry& left, const WordList::Entry& right) {
            const auto likelihood = [this](const WordList::Entry& entry) {
                return ngrams_->score(ngrams_->noContext(), entry.id).log10Probability;
            };
            const int order = left.text.compare(right.text);
            return order != 0 ? order < 0 : likelihood(left) > likelihood(right);
        });
    }
    known_ = WordList(std::move(known));

    std::vector<WordList::Entry> hot;
    for (const std::string& phrase : hotWords) {
        for (const std::string& word : splitIntoWords(phrase)) {
            hot.push_back({inTokenCase(word)});
        }
    }
    hot_ = WordList(std::move(hot));
}

std::vector<NgramModel::WordId> Lexicon::idsOf(std::string_view text) const {
    std::vector<NgramModel::WordId> ids;
    for (const std::string& word : splitIntoWords(inTokenCase(text))) {
        const WordList::Entry* entry = WordList::whole(WordList::narrow(known_.all(), 0, word), word.size());
        ids.push_back(entry != nullptr ? entry->id : NgramModel::kUnknown);
    }
    return ids;
}

std::string Lexicon::inTokenCase(std::string_view word) const {
    if (letterCase_ == LetterCase::Mixed) {
        return composed(word);
    }
    return composed(letterCase_ == LetterCase::Upper ? upperCased(word, language_)
                                                     : lowerCased(word, language_));
}

}  // namespace wavtune
