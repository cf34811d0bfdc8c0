#pragma once

#include <cmath>

#include "core/speech/text/greedy_decoder.h"
#include "core/speech/text/vocabulary.h"
#include "tests/support/layers.h"

namespace wavtune::test {

inline Vocabulary spellingVocabulary() {
    std::vector<std::string> tokens = {"_", "|"};
    for (char letter = 'a'; letter <= 'z'; ++letter) {
        tokens.emplace_back(1, letter);
    }
    return {tokens, {.blank = "_", .delimiter = "|"}};
}

/// A frame of 20 ms for each character, from a model that is sure of it.
inline LogProbs framesSpelling(std::string_view path) {
    const Vocabulary vocabulary = spellingVocabulary();
    LogProbs frames{{}, vocabulary.size(), 0.02};
    for (const char token : path) {
        for (int64_t id = 0; id < vocabulary.size(); ++id) {
            frames.values.push_back(vocabulary.token(id) == std::string(1, token) ? -0.003F : -9.0F);
        }
    }
    return frames;
}

}  // namespace wavtune::test
