#include "core/eval/ngram/corpus.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/eval/ngram/arpa.h"
#include "core/speech/scoring/error_rate.h"

namespace wavtune {

TextCorpus::TextCorpus()
    : words_{std::string(kUnknownWord), std::string(kSentenceStart), std::string(kSentenceEnd)} {}

void TextCorpus::add(std::string_view sentence) {
    std::vector<std::string> words = splitIntoWords(sentence);
    std::erase_if(words, isNgramMarker);
    if (words.empty()) {
        return;
    }
    if (std::ssize(tokens_) + std::ssize(words) + 2 > kMaxTokens) {
        throw InputError(
            "the text has over {} words; build its model with KenLM's lmplz, which sorts on disk",
            kMaxTokens);
    }
    ++sentences_;
    tokens_.push_back(kStart);
    for (const std::string& word : words) {
        const auto [entry, isNew] = ids_.try_emplace(word, words_.size());
        if (isNew) {
            words_.push_back(word);
        }
        tokens_.push_back(entry->second);
    }
    tokens_.push_back(kEnd);
}

std::vector<bool> TextCorpus::holds(std::span<const std::string> texts) const {
    constexpr size_t kTellingWords = 5;
    constexpr size_t kKeyTokens = 3;  // as many as the shortest pattern has
    const auto keyOf = [](std::span<const uint32_t> tokens) {
        return RandomKey(tokens[0]).with(tokens[1]).with(tokens[2]).bits();
    };
    std::vector<std::vector<uint32_t>> patterns(texts.size());
    std::unordered_multimap<uint64_t, size_t> sought;
    for (size_t index = 0; index < texts.size(); ++index) {
        std::vector<uint32_t>& pattern = patterns[index];
        for (const std::string& word : splitIntoWords(texts[index])) {
            const auto found = ids_.find(word);
            pattern.push_back(found == ids_.end() ? 0 : found->second);
        }
        if (pattern.size() < kTellingWords) {
            pattern.insert(pattern.begin(), kStart);
            pattern.push_back(kEnd);
        }
        if (pattern.size() >= kKeyTokens) {
            sought.emplace(keyOf(pattern), index);
        }
    }
    std::vector<bool> held(texts.size());
    for (std::span<const uint32_t> rest = tokens_; rest.size() >= kKeyTokens; rest = rest.subspan(1)) {
        for (auto [entry, last] = sought.equal_range(keyOf(rest)); entry != last;) {
            const std::vector<uint32_t>& pattern = patterns[entry->second];
            if (std::ranges::equal(pattern, rest.first(std::min(rest.size(), pattern.size())))) {
                held[entry->second] = true;
                entry = sought.erase(entry);
            } else {
                ++entry;
            }
        }
    }
    return held;
}

}  // namespace wavtune
