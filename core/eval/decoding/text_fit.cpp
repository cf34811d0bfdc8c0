#include "core/eval/decoding/text_fit.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace wavtune {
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

}  // namespace wavtune
