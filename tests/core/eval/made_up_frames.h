#pragma once

#include <cmath>
#include <map>

#include "core/base/random.h"
#include "core/speech/text/greedy_decoder.h"
#include "core/speech/text/vocabulary.h"
#include "tests/support/layers.h"

namespace wavtune::test {

inline constexpr double kMadeUpFrameSeconds = 0.02;

/// The blank is `_`, and the delimiter `|`.
inline Vocabulary lettersVocabulary(std::string_view letters = "abcdefghijklmnopqrstuvwxyz") {
    std::vector<std::string> tokens = {"_", "|"};
    for (const char letter : letters) {
        tokens.emplace_back(1, letter);
    }
    return {tokens, {.blank = "_", .delimiter = "|"}};
}

/// A frame for each character of `tokens`, in which any other class has a probability of a millionth. A `?`
/// is a frame with the probabilities of `unsure`.
inline LogProbs framesSaying(std::string_view tokens, const std::map<char, double>& unsure = {},
                             const Vocabulary& vocabulary = lettersVocabulary()) {
    LogProbs logProbs{{}, vocabulary.size(), kMadeUpFrameSeconds};
    for (const char token : tokens) {
        const std::map<char, double> likely = token == '?' ? unsure : std::map<char, double>{{token, 1}};
        for (const std::string& each : vocabulary.tokens()) {
            const auto found = likely.find(each.front());
            logProbs.values.push_back(
                static_cast<float>(std::log(found == likely.end() ? 1e-6 : found->second)));
        }
    }
    return logProbs;
}

/// "hi all" as "h_i_|_a_l_l_".
inline std::string spokenSlowly(std::string_view text) {
    std::string tokens;
    for (const char letter : text) {
        tokens += {letter == ' ' ? '|' : letter, '_'};
    }
    return tokens;
}

/// The logits are uniform over `spread`.
inline LogProbs randomFrames(Random& random, int64_t frames, int64_t classes, double spread) {
    LogProbs logProbs{{}, classes, kMadeUpFrameSeconds};
    for (int64_t frame = 0; frame < frames; ++frame) {
        std::vector<double> logits(classes);
        double sum = 0;
        for (double& logit : logits) {
            logit = spread * random.uniform();
            sum += std::exp(logit);
        }
        for (const double logit : logits) {
            logProbs.values.push_back(static_cast<float>(logit - std::log(sum)));
        }
    }
    return logProbs;
}

inline std::string randomText(Random& random, int64_t words, std::string_view letters, int64_t longest = 5) {
    std::string text;
    for (int64_t word = 0; word < words; ++word) {
        text += word > 0 ? " " : "";
        for (int64_t left = 1 + random.below(longest); left > 0; --left) {
            text += letters[random.below(std::ssize(letters))];
        }
    }
    return text;
}

inline int64_t frameAt(double seconds) {
    return std::llround(seconds / kMadeUpFrameSeconds);
}

}  // namespace wavtune::test
