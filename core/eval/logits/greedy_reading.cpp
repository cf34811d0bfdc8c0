#include "core/eval/logits/greedy_reading.h"

#include <cmath>

namespace wavtune::eval {

void GreedyReading::add(const speech::LogProbs& logProbs) {
    secondsPerFrame_ = logProbs.secondsPerFrame;
    for (int64_t frame = 0; frame < logProbs.frames(); ++frame) {
        ids_.push_back(logProbs.likeliest(frame));
        probabilities_.push_back(std::exp(logProbs.frame(frame)[ids_.back()]));
    }
}

speech::Transcript GreedyReading::finish() {
    return speech::decodeGreedily(vocabulary_, ids_, probabilities_, secondsPerFrame_);
}

speech::Transcript decodeGreedily(const speech::Vocabulary& vocabulary, const speech::LogProbs& logProbs) {
    GreedyReading reading(vocabulary);
    reading.add(logProbs);
    return reading.finish();
}

}  // namespace wavtune::eval
