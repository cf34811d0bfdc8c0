#include "core/eval/analysis/bootstrap.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/base/random.h"

namespace wavtune::eval {
namespace {

/// This is kept small for the CPU's cache, since resampling reads tallies in random order.
struct ErrorTally {
    int32_t errors = 0;
    int32_t length = 0;
};

Statistic rateOf(std::vector<ErrorTally> tallies) {
    return [tallies = std::move(tallies)](std::span<const uint32_t> drawn) {
        int64_t errors = 0;
        int64_t length = 0;
        for (const uint32_t clip : drawn) {
            errors += tallies[clip].errors;
            length += tallies[clip].length;
        }
        return static_cast<double>(errors) / static_cast<double>(std::max<int64_t>(length, 1));
    };
}

std::vector<ErrorTally> talliesOf(std::span<const speech::EditCounts> clips) {
    std::vector<ErrorTally> tallies(clips.size());
    std::ranges::transform(clips, tallies.begin(), [](const speech::EditCounts& clip) {
        return ErrorTally{static_cast<int32_t>(clip.errors()), static_cast<int32_t>(clip.referenceLength)};
    });
    return tallies;
}

struct Resampling {
    Estimate estimate;
    std::vector<double> scores;  ///< ascending; empty if there is no interval
};

Resampling resampleClips(size_t clips, const Statistic& statistic) {
    std::vector<uint32_t> drawn(clips);
    std::iota(drawn.begin(), drawn.end(), 0);
    Resampling result{{clips > 0 ? statistic(drawn) : NAN}};
    if (clips < 2) {
        return result;
    }
    for (int round = 0; round < kBootstrapResamples; ++round) {
        uint64_t counter = RandomKey().named("bootstrap").with(round).bits();
        for (uint32_t& clip : drawn) {
            clip = static_cast<uint32_t>((scramble(++counter) >> 32) * clips >> 32);
        }
        result.scores.push_back(statistic(drawn));
    }
    std::ranges::sort(result.scores);
    constexpr int kInEachTail = kBootstrapResamples / 40;
    result.estimate.low = result.scores[kInEachTail - 1];
    result.estimate.high = result.scores[kBootstrapResamples - kInEachTail];
    return result;
}

}  // namespace

Estimate estimate(size_t clips, const Statistic& statistic) {
    return resampleClips(clips, statistic).estimate;
}

Estimate estimateRate(std::span<const speech::EditCounts> clips) {
    return estimate(clips.size(), rateOf(talliesOf(clips)));
}

RateChange estimateChange(std::span<const speech::EditCounts> before,
                          std::span<const speech::EditCounts> after) {
    std::vector<ErrorTally> changes = talliesOf(after);
    for (size_t clip = 0; clip < changes.size(); ++clip) {
        changes[clip].errors -= static_cast<int32_t>(before[clip].errors());
    }
    const auto [change, scores] = resampleClips(after.size(), rateOf(std::move(changes)));
    // The sample itself counts as one more draw, so that p is never zero.
    const auto beyondZero = std::min(std::ranges::upper_bound(scores, 0.0) - scores.begin(),
                                     scores.end() - std::ranges::lower_bound(scores, 0.0));
    const double tail = static_cast<double>(beyondZero + 1) / static_cast<double>(scores.size() + 1);
    return {estimateRate(before), estimateRate(after), change, std::min(1.0, 2 * tail)};
}

}  // namespace wavtune::eval
