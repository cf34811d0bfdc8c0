#pragma once

#include "core/speech/text/greedy_decoder.h"
#include "core/speech/text/log_probs.h"

namespace wavtune {

/// Reads one recording of any length, piece by piece. It keeps at most a few bytes a frame.
class Reading {
public:
    virtual ~Reading() = default;
    /// Takes the frames that follow those before.
    virtual void add(const LogProbs& logProbs) = 0;
    /// Once, at the end. Times count from the first frame.
    virtual Transcript finish() = 0;
};

/// Takes each frame's likeliest class.
class GreedyReading : public Reading {
public:
    explicit GreedyReading(const Vocabulary& vocabulary) : vocabulary_(vocabulary) {}

    void add(const LogProbs& logProbs) override;
    Transcript finish() override;

private:
    const Vocabulary& vocabulary_;
    double secondsPerFrame_ = 0;
    std::vector<int64_t> ids_;
    std::vector<float> probabilities_;
};

Transcript decodeGreedily(const Vocabulary& vocabulary, const LogProbs& logProbs);

}  // namespace wavtune
