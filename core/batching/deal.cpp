#include "core/batching/deal.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wavtune {
namespace {

struct Hand {
    double share = 1;
    std::vector<int64_t> clips;
    double seconds = 0;
};

void sortLongestFirst(std::vector<int64_t>& clips, std::span<const double> durations) {
    std::ranges::stable_sort(clips, std::greater(), [durations](int64_t clip) { return durations[clip]; });
}

/// Each clip goes to the hand that is the lightest with it, for its share.
std::vector<Hand> shareOut(const std::vector<int64_t>& longestFirst, std::span<const double> durations,
                           std::vector<Hand> hands) {
    for (const int64_t clip : longestFirst) {
        Hand& lightest = *std::ranges::min_element(
            hands, {}, [&](const Hand& hand) { return (hand.seconds + durations[clip]) / hand.share; });
        lightest.clips.push_back(clip);
        lightest.seconds += durations[clip];
    }
    return hands;
}

Passes cutIntoPasses(const Hand& share, std::span<const double> durations, double passSeconds) {
    const auto fits = [passSeconds](const Hand& hand) {
        return hand.clips.size() <= 1 || hand.seconds <= passSeconds;
    };
    size_t count = std::min(share.clips.size(), static_cast<size_t>(std::ceil(share.seconds / passSeconds)));
    std::vector<Hand> hands;
    do {
        hands = shareOut(share.clips, durations, std::vector<Hand>(std::max<size_t>(count++, 1)));
    } while (!std::ranges::all_of(hands, fits));
    Passes passes;
    for (Hand& hand : hands) {
        if (!hand.clips.empty()) {
            passes.push_back(std::move(hand.clips));
        }
    }
    return passes;
}

}  // namespace

std::vector<Passes> deal(std::vector<int64_t> clips, std::span<const double> durations,
                         std::span<const Appetite> ranks) {
    sortLongestFirst(clips, durations);
    std::vector<Hand> hands(ranks.size());
    std::ranges::transform(ranks, hands.begin(), [](const Appetite& rank) { return Hand{rank.share}; });
    std::vector<Passes> dealt;
    size_t mostPasses = 0;
    for (const Hand& share : shareOut(clips, durations, std::move(hands))) {
        dealt.push_back(cutIntoPasses(share, durations, ranks[dealt.size()].passSeconds));
        mostPasses = std::max(mostPasses, dealt.back().size());
    }
    for (Passes& passes : dealt) {
        passes.insert(passes.begin(), mostPasses - passes.size(), {});
    }
    return dealt;
}

std::vector<int64_t> costliestPass(std::span<const double> durations, double passSeconds) {
    std::vector<int64_t> clips(durations.size());
    std::iota(clips.begin(), clips.end(), 0);
    if (!std::ranges::is_sorted(durations, std::greater())) {
        sortLongestFirst(clips, durations);
    }
    std::vector<int64_t> pass;
    for (const int64_t clip : clips) {
        if (pass.empty() || durations[clip] <= passSeconds) {
            pass.push_back(clip);
            passSeconds -= durations[clip];
        }
    }
    return pass;
}

double secondsOf(const std::vector<int64_t>& clips, std::span<const double> durations) {
    double seconds = 0;
    for (const int64_t clip : clips) {
        seconds += durations[clip];
    }
    return seconds;
}

}  // namespace wavtune
