#pragma once

#include "core/speech/text/greedy_decoder.h"

namespace wavtune::eval {

/// Decodes one recording of any length incrementally. It keeps at most a few bytes a frame.
class Reading {
public:
    virtual ~Reading() = default;
    /// Appends the next frames.
    virtual void add(const speech::LogProbs& logProbs) = 0;
    /// Call this once, at the end. Times count from the first frame.
    virtual speech::Transcript finish() = 0;
};

/// Takes the argmax of each frame.
class GreedyReading : public Reading {
public:
    explicit GreedyReading(const speech::Vocabulary& vocabulary) : vocabulary_(vocabulary) {}

    void add(const speech::LogProbs& logProbs) override;
    speech::Transcript finish() override;

private:
    const speech::Vocabulary& vocabulary_;
    double secondsPerFrame_ = 0;
    std::vector<int64_t> ids_;
    std::vector<float> probabilities_;
};

speech::Transcript decodeGreedily(const speech::Vocabulary& vocabulary, const speech::LogProbs& logProbs);

}  // namespace wavtune::eval
