#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/speech/text/vocabulary.h"

namespace wavtune::speech {

struct Word {
    std::string text;
    double start = 0;  ///< seconds from the start of the clip
    double end = 0;
    double confidence = 0;  ///< mean probability of its frames' letters

    static void fields(auto& self, auto visit) {
        visit("word", self.text);
        visit("start", self.start);
        visit("end", self.end);
        visit("confidence", self.confidence);
    }
};

struct Transcript {
    std::string text;
    std::vector<Word> words;
    double confidence = 0;  ///< mean over the words
};

/// Merges repeats and drops blanks. `ids` and `probabilities` are [frames]: the argmax and its probability.
Transcript decodeGreedily(const Vocabulary& vocabulary, std::span<const int64_t> ids,
                          std::span<const float> probabilities, double secondsPerFrame);

}  // namespace wavtune::speech
