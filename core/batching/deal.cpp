#include "core/batching/deal.h"

#include <algorithm>
#include <cmath>

namespace wavtune {
namespace {

struct Hand {
    std::vector<int64_t> clips;
    double seconds = 0;
};

/// Each clip, longest first, goes to the lightest hand that is not full.
std::vector<Hand> shareOut(const std::vector<int64_t>& longestFirst, std::span<const double> durations,
                           int64_t count, int64_t maxClips) {
    std::vector<Hand> hands(count);
    for (const int64_t clip : longestFirst) {
        Hand& lightest = *std::ranges::min_element(hands, {}, [maxClips](const Hand& hand) {
            return std::pair(std::ssize(hand.clips) >= maxClips, hand.seconds);
        });
        lightest.clips.push_back(clip);
        lightest.seconds += durations[clip];
    }
    return hands;
}

Passes cutIntoPasses(const Hand& share, std::span<const double> durations, const PassLimits& limits) {
    const int64_t clips = std::ssize(share.clips);
    const auto fits = [&limits](const Hand& hand) {
        return hand.clips.size() <= 1 || hand.seconds <= limits.seconds;
    };
    int64_t count = std::max((clips + limits.clips - 1) / limits.clips,
                             std::min(clips, static_cast<int64_t>(share.seconds / limits.seconds)));
    std::vector<Hand> hands = shareOut(share.clips, durations, count, limits.clips);
    while (!std::ranges::all_of(hands, fits)) {
        hands = shareOut(share.clips, durations, ++count, limits.clips);
    }
    Passes passes;
    for (Hand& hand : hands) {
        passes.push_back(std::move(hand.clips));
    }
    return passes;
}

}  // namespace

std::vector<Passes> deal(std::vector<int64_t> clips, std::span<const double> durations, int ranks,
                         const PassLimits& limits) {
    std::ranges::stable_sort(clips, std::greater(), [durations](int64_t clip) { return durations[clip]; });
    std::vector<Passes> dealt;
    size_t mostPasses = 0;
    for (const Hand& share : shareOut(clips, durations, ranks, std::ssize(clips))) {
        mostPasses = std::max(mostPasses, dealt.emplace_back(cutIntoPasses(share, durations, limits)).size());
    }
    for (Passes& passes : dealt) {
        passes.insert(passes.begin(), mostPasses - passes.size(), {});
    }
    return dealt;
}

}  // namespace wavtune
