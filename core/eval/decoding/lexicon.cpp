#include "core/eval/decoding/lexicon.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/base/error.h"
#include "core/base/unicode.h"
#include "core/eval/ngram/arpa.h"
#include "core/speech/scoring/error_rate.h"

namespace wavtune::eval {
namespace {

bool hasEveryNgram(const NgramModel& ngrams, std::span<const NgramModel::WordId> words) {
    NgramModel::Step step{.context = ngrams.noContext()};
    for (int index = 0; index < std::ssize(words); ++index) {
        step = ngrams.score(step.context, words[index]);
        if (words[index] == NgramModel::kUnknown || step.matchedWords < std::min(index + 1, ngrams.order())) {
            return false;
        }
    }
    return true;
}

}  // namespace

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

Lexicon::Lexicon(const speech::Vocabulary& vocabulary, std::shared_ptr<const NgramModel> ngrams,
                 const std::vector<std::string>& unigrams, const std::vector<std::string>& hotWords)
    : letterCase_(vocabulary.hasPhonemes() ? speech::LetterCase::Mixed : vocabulary.letterCase()),
      vocabulary_(vocabulary),
      ngrams_(std::move(ngrams)) {
    std::vector<WordList::Entry> known;
    if (ngrams_) {
        for (const std::string& word : unigrams.empty() ? ngrams_->words() : unigrams) {
            if (const NgramModel::WordId id = ngrams_->find(word);
                id != NgramModel::kUnknown && !isNgramMarker(word)) {
                known.push_back({inTokenSpelling(word), id});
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
        for (const std::string& word : speech::splitIntoWords(phrase)) {
            hot.push_back({inTokenSpelling(word)});
        }
    }
    hot_ = WordList(std::move(hot));
}

std::vector<NgramModel::WordId> Lexicon::idsOf(std::string_view text) const {
    std::vector<NgramModel::WordId> ids;
    for (const std::string& word : speech::splitIntoWords(inTokenSpelling(text))) {
        const WordList::Entry* entry = WordList::whole(WordList::narrow(known_.all(), 0, word), word.size());
        ids.push_back(entry != nullptr ? entry->id : NgramModel::kUnknown);
    }
    return ids;
}

std::string Lexicon::inTokenSpelling(std::string_view word) const {
    const std::string& language = vocabulary_.rules().language;
    return vocabulary_.inTokenSpelling(composed(letterCase_ == speech::LetterCase::Mixed ? std::string(word)
                                                : letterCase_ == speech::LetterCase::Upper
                                                    ? upperCased(word, language)
                                                    : lowerCased(word, language)));
}

TextFit measureTextFit(const Lexicon& lexicon, std::span<const std::string> texts) {
    double log10Probability = 0;
    double words = 0;
    double unknown = 0;
    for (const std::string& text : texts) {
        const std::vector<NgramModel::WordId> ids = lexicon.idsOf(text);
        log10Probability += lexicon.ngrams()->scoreSentence(ids);
        words += static_cast<double>(ids.size());
        unknown += static_cast<double>(std::ranges::count(ids, NgramModel::kUnknown));
    }
    return {std::pow(10.0, -log10Probability / (words + static_cast<double>(texts.size()))),
            unknown / std::max(words, 1.0)};
}

// A model lacks at least one n-gram of most long sentences that it has not seen. Bigram models are skipped,
// because a large one may have them all.
void warnOfMemorisedText(const Lexicon& lexicon, std::span<const std::string> texts, Reporter& reporter) {
    constexpr size_t kMinSentenceWords = 8;
    constexpr int64_t kWarnAtOneIn = 20;
    const NgramModel* ngrams = lexicon.ngrams();
    if (ngrams == nullptr || ngrams->order() < 3) {
        return;
    }
    int64_t longSentences = 0;
    int64_t memorised = 0;
    for (const std::string& text : texts) {
        if (const std::vector<NgramModel::WordId> ids = lexicon.idsOf(text);
            ids.size() >= kMinSentenceWords) {
            ++longSentences;
            memorised += hasEveryNgram(*ngrams, ids) ? 1 : 0;
        }
    }
    if (memorised > 0 && memorised * kWarnAtOneIn >= longSentences) {
        reporter.warning(
            fmt::format("The language model has every {}-gram of {} of the {} longer evaluation sentences. "
                        "If they were in its text, the scores are too good: build it without them.",
                        ngrams->order(), memorised, longSentences));
    }
}

}  // namespace wavtune::eval
