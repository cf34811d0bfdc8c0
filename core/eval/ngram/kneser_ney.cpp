#include "core/eval/ngram/kneser_ney.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/stop_signal.h"
#include "core/eval/ngram/arpa.h"

namespace wavtune::eval {
namespace {

/// One distinct n-gram. A unigram's index is its word.
struct Gram {
    uint32_t context = 0;  ///< itself without its last word, in the order below
    uint32_t suffix = 0;   ///< itself without its first word
    uint32_t word = 0;
    uint32_t count = 0;
    float probability = 0;
    float backoff = 1;
    bool startsSentence = false;
};

/// The n-grams of one order, sorted by context.
using GramTable = std::vector<Gram>;

/// The n-grams that are one word longer than those of `shorter`. `gramAt` has the index of the n-gram that
/// starts at each token, where the sentence is long enough, and moves on to the new order.
GramTable countLonger(const std::vector<uint32_t>& tokens, const GramTable& shorter, size_t length,
                      std::vector<uint32_t>& gramAt) {
    constexpr uint32_t kNone = ~uint32_t{0};
    std::vector<std::array<uint32_t, 3>> occurrences;  // context, word, position
    for (uint32_t position = 0; position < tokens.size(); ++position) {
        if (gramAt[position] != kNone && shorter[gramAt[position]].word != TextCorpus::kEnd) {
            occurrences.push_back({gramAt[position], tokens[position + length - 1], position});
        }
    }
    std::ranges::sort(occurrences);
    GramTable grams;
    std::vector<uint32_t> longerAt(tokens.size(), kNone);
    for (const auto [context, word, position] : occurrences) {
        if (grams.empty() || grams.back().context != context || grams.back().word != word) {
            grams.push_back({.context = context,
                             .suffix = gramAt[position + 1],
                             .word = word,
                             .startsSentence = tokens[position] == TextCorpus::kStart});
        }
        ++grams.back().count;
        longerAt[position] = grams.size() - 1;
    }
    gramAt = std::move(longerAt);
    return grams;
}

/// Below the highest order, an n-gram counts the different words that come before it.
void countContinuations(GramTable& shorter, const GramTable& longer) {
    for (Gram& gram : shorter) {
        gram.count = gram.startsSentence ? gram.count : 0;
    }
    for (const Gram& gram : longer) {
        ++shorter[gram.suffix].count;
    }
}

/// For counts of 0, 1, 2, and 3 or more: Chen and Goodman's estimates, unless the text is too small for them.
std::array<double, 4> discountsOf(const GramTable& grams) {
    std::array<double, 6> withCount{};
    for (const Gram& gram : grams) {
        ++withCount[std::min<size_t>(gram.count, withCount.size() - 1)];
    }
    std::array<double, 4> discounts{};
    const double scale = withCount[1] / (withCount[1] + 2 * withCount[2]);
    for (int count = 1; count <= 3; ++count) {
        discounts[count] = count - (count + 1) * scale * withCount[count + 1] / withCount[count];
        if (withCount[count] == 0 || !(discounts[count] > 0)) {
            return {0, 0.5, 1, 1.5};
        }
    }
    return discounts;
}

/// What the discounts take from a context's n-grams is its backoff, and is spread as in the order below.
void interpolate(GramTable& grams, GramTable& shorter) {
    const std::array<double, 4> discounts = discountsOf(grams);
    const auto discountOf = [&](const Gram& gram) { return discounts[std::min<uint32_t>(gram.count, 3)]; };
    for (auto first = grams.begin(); first != grams.end();) {
        double total = 0;
        double taken = 0;
        auto last = first;
        for (; last != grams.end() && last->context == first->context; ++last) {
            total += last->count;
            taken += discountOf(*last);
        }
        shorter[first->context].backoff = static_cast<float>(taken / total);
        for (; first != last; ++first) {
            first->probability = static_cast<float>(
                (first->count - discountOf(*first) + taken * shorter[first->suffix].probability) / total);
        }
    }
}

}  // namespace

std::vector<int64_t> writeKneserNeyModel(const TextCorpus& corpus, int order, const fs::path& file) {
    const std::vector<std::string>& words = corpus.words();
    // tables[n] has the n-grams. The one of no words is the uniform distribution, over all words but <s>.
    std::vector<GramTable> tables = {{Gram{.probability = 1 / static_cast<float>(words.size() - 1)}},
                                     GramTable(words.size())};
    for (const uint32_t word : corpus.tokens()) {
        tables[1][word].count += word == TextCorpus::kStart ? 0 : 1;
    }
    for (uint32_t word = 0; word < words.size(); ++word) {
        tables[1][word].word = word;
    }
    for (std::vector<uint32_t> gramAt = corpus.tokens(); std::ssize(tables) <= order;) {
        throwIfStopped();
        GramTable longer = countLonger(corpus.tokens(), tables.back(), tables.size(), gramAt);
        if (longer.empty()) {
            break;
        }
        countContinuations(tables.back(), longer);
        tables.push_back(std::move(longer));
    }
    std::vector<int64_t> counts;
    for (size_t length = 1; length < tables.size(); ++length) {
        interpolate(tables[length], tables[length - 1]);
        counts.push_back(std::ssize(tables[length]));
    }
    tables[1][TextCorpus::kStart].probability = 1;  // It is given, never predicted.

    ArpaWriter writer(file, counts);
    for (size_t length = 1; length < tables.size(); ++length) {
        std::vector<std::string_view> spelt(length);
        for (const Gram& gram : tables[length]) {
            throwIfStopped();
            const Gram* part = &gram;
            for (size_t place = length; place-- > 0; part = &tables[place][part->context]) {
                spelt[place] = words[part->word];
            }
            writer.add(spelt, std::log10(gram.probability), std::log10(gram.backoff));
        }
    }
    writer.finish();
    return counts;
}

}  // namespace wavtune::eval
