#include "core/train/batching/partition.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wavtune {
namespace {

struct Bin {
    double share = 1;
    std::vector<int64_t> clips;
    double seconds = 0;
};

void sortLongestFirst(std::vector<int64_t>& clips, std::span<const double> durations) {
    std::ranges::stable_sort(clips, std::greater(), [durations](int64_t clip) { return durations[clip]; });
}

/// Each clip goes to the hand that is the lightest with it, for its share.
std::vector<Bin> shareOut(const std::vector<int64_t>& longestFirst, std::span<const double> durations,
                          std::vector<Bin> bins) {
    for (const int64_t clip : longestFirst) {
        Bin& lightest = *std::ranges::min_element(
            bins, {}, [&](const Bin& bin) { return (bin.seconds + durations[clip]) / bin.share; });
        lightest.clips.push_back(clip);
        lightest.seconds += durations[clip];
    }
    return bins;
}

/// Lightest first. Empty if a pass would be too long.
MicroBatches cutIntoMicroBatches(const Bin& share, std::span<const double> durations,
                                 double microBatchSeconds, size_t count) {
    std::vector<Bin> bins = shareOut(share.clips, durations, std::vector<Bin>(count));
    std::ranges::stable_sort(bins, {}, &Bin::seconds);
    MicroBatches microBatches;
    for (Bin& bin : bins) {
        if (bin.clips.size() > 1 && bin.seconds > microBatchSeconds) {
            return {};
        }
        microBatches.push_back(std::move(bin.clips));
    }
    return microBatches;
}

}  // namespace

std::vector<MicroBatches> partition(std::vector<int64_t> clips, std::span<const double> durations,
                                    std::span<const Capacity> worldSize) {
    sortLongestFirst(clips, durations);
    std::vector<Bin> bins(worldSize.size());
    // Relative, so that equal shares of any size break ties alike.
    std::ranges::transform(worldSize, bins.begin(),
                           [&](const Capacity& rank) { return Bin{rank.share / worldSize[0].share}; });
    bins = shareOut(clips, durations, std::move(bins));
    size_t count = 0;
    for (size_t rank = 0; rank < worldSize.size(); ++rank) {
        const auto fewest =
            static_cast<size_t>(std::ceil(bins[rank].seconds / worldSize[rank].microBatchSeconds));
        count = std::max(count, std::min(bins[rank].clips.size(), std::max<size_t>(fewest, 1)));
    }
    // The ranks' reductions keep them in step, so one that took its share in fewer passes would only wait.
    for (std::vector<MicroBatches> partitioned(worldSize.size());; ++count) {
        for (size_t rank = 0; rank < worldSize.size(); ++rank) {
            partitioned[rank] =
                cutIntoMicroBatches(bins[rank], durations, worldSize[rank].microBatchSeconds, count);
        }
        if (std::ranges::all_of(partitioned, [count](const MicroBatches& microBatches) {
                return microBatches.size() == count;
            })) {
            return partitioned;
        }
    }
}

std::vector<int64_t> costliestMicroBatch(std::span<const double> durations, double microBatchSeconds) {
    std::vector<int64_t> clips(durations.size());
    std::iota(clips.begin(), clips.end(), 0);
    if (!std::ranges::is_sorted(durations, std::greater())) {
        sortLongestFirst(clips, durations);
    }
    std::vector<int64_t> microBatch;
    for (const int64_t clip : clips) {
        if (microBatch.empty() || durations[clip] <= microBatchSeconds) {
            microBatch.push_back(clip);
            microBatchSeconds -= durations[clip];
        }
    }
    return microBatch;
}

double secondsOf(const std::vector<int64_t>& clips, std::span<const double> durations) {
    double seconds = 0;
    for (const int64_t clip : clips) {
        seconds += durations[clip];
    }
    return seconds;
}

}  // namespace wavtune
