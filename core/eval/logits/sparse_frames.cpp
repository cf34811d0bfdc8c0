#include "core/eval/logits/sparse_frames.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/eval/logits/forced_alignment.h"

namespace wavtune::eval {
namespace {

constexpr float kNatsPerCostStep = 0.0625;
/// How much less likely than the last kept class the others are taken to be.
constexpr float kUnkeptNats = 2;

}  // namespace

void SparseFrames::add(const speech::LogProbs& logProbs) {
    secondsPerFrame_ = logProbs.frames() > 0 ? logProbs.secondsPerFrame : secondsPerFrame_;
    std::vector<int32_t> ids(logProbs.classes);
    const int64_t kept = std::min(kKept, logProbs.classes);
    for (int64_t frame = 0; frame < logProbs.frames(); ++frame) {
        const auto costOf = [values = logProbs.frame(frame)](int32_t id) {
            return -speech::finiteLogProb(values[id]);
        };
        std::iota(ids.begin(), ids.end(), 0);
        std::ranges::partial_sort(ids, ids.begin() + kept, {}, costOf);
        for (int64_t place = 0; place < kKept; ++place) {
            const int32_t id = ids[std::min(place, kept - 1)];
            const auto cost =
                static_cast<int32_t>(std::min(255L, std::lround(costOf(id) / kNatsPerCostStep)));
            for (const int32_t byte : {id, id >> 8, id >> 16, cost}) {
                bytes_.push_back(static_cast<uint8_t>(byte));
            }
        }
    }
}

int64_t SparseFrames::frameAt(double seconds) const {
    return std::clamp<int64_t>(std::llround(seconds / secondsPerFrame_), 0, size());
}

std::pair<int64_t, float> SparseFrames::entry(int64_t frame, int64_t place) const {
    const uint8_t* bytes = &bytes_[(frame * kKept + place) * kEntryBytes];
    return {bytes[0] | bytes[1] << 8 | bytes[2] << 16, -kNatsPerCostStep * static_cast<float>(bytes[3])};
}

std::vector<speech::Word> SparseFrames::shifted(std::vector<speech::Word> words, int64_t frames) const {
    for (speech::Word& word : words) {
        word.start += static_cast<double>(frames) * secondsPerFrame_;
        word.end += static_cast<double>(frames) * secondsPerFrame_;
    }
    return words;
}

std::vector<speech::Word> SparseFrames::decode(double start, double end,
                                               const speech::Vocabulary& vocabulary) const {
    std::vector<int64_t> ids;
    std::vector<float> probabilities;
    for (int64_t frame = frameAt(start); frame < frameAt(end); ++frame) {
        ids.push_back(entry(frame, 0).first);
        probabilities.push_back(std::exp(entry(frame, 0).second));
    }
    return shifted(speech::decodeGreedily(vocabulary, ids, probabilities, secondsPerFrame_).words,
                   frameAt(start));
}

std::optional<std::vector<speech::Word>> SparseFrames::align(double start, double end, std::string_view text,
                                                             const speech::Vocabulary& vocabulary) const {
    const int64_t offset = frameAt(start);
    const auto read = [&](int64_t first, int64_t count) {
        speech::LogProbs dense{{}, vocabulary.size(), secondsPerFrame_};
        for (int64_t frame = offset + first; frame < offset + first + count; ++frame) {
            const size_t row = dense.values.size();
            dense.values.resize(row + dense.classes, entry(frame, kKept - 1).second - kUnkeptNats);
            for (int64_t place = 0; place < kKept; ++place) {
                dense.values.at(row + entry(frame, place).first) = entry(frame, place).second;
            }
        }
        return dense;
    };
    const int64_t frames = frameAt(end) - offset;
    const auto alignment =
        frames > 0 ? forceAlign(speech::FrameSource{frames, read}, text, vocabulary) : std::nullopt;
    return alignment ? std::optional(shifted(alignment->words, offset)) : std::nullopt;
}

}  // namespace wavtune::eval
