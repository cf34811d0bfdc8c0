#include "core/eval/logits/greedy_reading.h"

#include <cmath>

namespace wavtune {

void GreedyReading::add(const LogProbs& logProbs) {
    secondsPerFrame_ = logProbs.secondsPerFrame;
    for (int64_t frame = 0; frame < logProbs.frames(); ++frame) {
        ids_.push_back(logProbs.likeliest(frame));
        probabilities_.push_back(std::exp(logProbs.frame(frame)[ids_.back()]));
    }
}

Transcript GreedyReading::finish() {
    return decodeGreedily(vocabulary_, ids_, probabilities_, secondsPerFrame_);
}

Transcript decodeGreedily(const Vocabulary& vocabulary, const LogProbs& logProbs) {
    GreedyReading reading(vocabulary);
    reading.add(logProbs);
    return reading.finish();
}

}  // namespace wavtune
