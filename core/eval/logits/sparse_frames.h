#pragma once

#include <cstdint>

#include "core/base/json.h"
#include "core/speech/text/greedy_decoder.h"

namespace wavtune::eval {

/// The four likeliest classes of each frame, in 16 bytes. That is enough to align a corrected text, and an
/// hour takes 3 MB whatever the vocabulary.
class SparseFrames {
public:
    void add(const speech::LogProbs& logProbs);

    int64_t size() const { return std::ssize(bytes_) / (kKept * kEntryBytes); }
    /// Each takes the frames that start from `start` and before `end`, and gives times in the recording.
    std::vector<speech::Word> decode(double start, double end, const speech::Vocabulary& vocabulary) const;
    /// Empty if the normalised `text` does not fit.
    std::optional<std::vector<speech::Word>> align(double start, double end, std::string_view text,
                                                   const speech::Vocabulary& vocabulary) const;

    static void fields(auto& self, auto visit) {
        visit("seconds_per_frame", self.secondsPerFrame_);
        visit("bytes", self.bytes_);
    }

private:
    static constexpr int64_t kKept = 4;
    static constexpr int64_t kEntryBytes = 4;

    int64_t frameAt(double seconds) const;
    /// The class and its log-probability.
    std::pair<int64_t, float> entry(int64_t frame, int64_t place) const;
    std::vector<speech::Word> shifted(std::vector<speech::Word> words, int64_t frames) const;

    double secondsPerFrame_ = 1;
    Json::binary_t bytes_;  ///< for each entry, three bytes of its class and one of its cost
};

}  // namespace wavtune::eval
