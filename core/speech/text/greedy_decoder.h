#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/speech/text/vocabulary.h"

namespace wavtune::speech {

/// A CTC model's output for some audio: natural log-probabilities, as [frames, classes].
struct LogProbs {
    std::vector<float> values;
    int64_t classes = 1;
    double secondsPerFrame = 0;

    int64_t frames() const { return std::ssize(values) / classes; }
    std::span<const float> frame(int64_t index) const {
        return std::span(values).subspan(index * classes, classes);
    }
    int64_t likeliest(int64_t index) const {
        return std::ranges::max_element(frame(index)) - frame(index).begin();
    }
    LogProbs slice(int64_t first, int64_t count) const {
        const auto start = values.begin() + first * classes;
        return {{start, start + count * classes}, classes, secondsPerFrame};
    }
};

/// Clamps to [-1e4, 0]. A broken model gives NaN or -inf, with which paths could not be compared.
inline float finiteLogProb(float value) {
    constexpr float kLowest = -1e4;
    return value > kLowest ? (value < 0 ? value : 0) : kLowest;
}

/// Log-probs that are too large to hold in memory. Frames may be read more than once, in any order.
struct FrameSource {
    int64_t frames = 0;
    std::function<LogProbs(int64_t first, int64_t count)> read;
};

/// The result must not outlive `logProbs`.
inline FrameSource framesOf(const LogProbs& logProbs) {
    return {logProbs.frames(), std::bind_front(&LogProbs::slice, &logProbs)};
}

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

/// Turns decoded tokens into text as the references are spelled, and works out the confidence.
void finishTranscript(Transcript& transcript, const Vocabulary& vocabulary);

}  // namespace wavtune::speech
