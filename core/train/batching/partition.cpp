#include "core/train/batching/partition.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wavtune::train {
namespace {

struct Bin {
    double share = 1;
    std::vector<int64_t> clips;
    double seconds = 0;
};

void sortLongestFirst(std::vector<int64_t>& clips, std::span<const double> durations) {
    std::ranges::stable_sort(clips, std::greater(), [durations](int64_t clip) { return durations[clip]; });
}

/// Packs greedily: each clip goes to the bin that then has the fewest seconds relative to its share.
std::vector<Bin> packIntoBins(const std::vector<int64_t>& longestFirst, std::span<const double> durations,
                              std::vector<Bin> bins) {
    for (const int64_t clip : longestFirst) {
        Bin& lightest = *std::ranges::min_element(
            bins, {}, [&](const Bin& bin) { return (bin.seconds + durations[clip]) / bin.share; });
        lightest.clips.push_back(clip);
        lightest.seconds += durations[clip];
    }
    return bins;
}

/// Returns `count` micro-batches, the shortest first, or none if one would be too long.
MicroBatches cutIntoMicroBatches(const Bin& share, std::span<const double> durations,
                                 double microBatchSeconds, size_t count) {
    std::vector<Bin> bins = packIntoBins(share.clips, durations, std::vector<Bin>(count));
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
                                    std::span<const Capacity> capacities) {
    sortLongestFirst(clips, durations);
    std::vector<Bin> bins(capacities.size());
    // Shares are relative to rank 0's, so that equal shares of any size break ties alike.
    std::ranges::transform(capacities, bins.begin(),
                           [&](const Capacity& rank) { return Bin{rank.share / capacities[0].share}; });
    bins = packIntoBins(clips, durations, std::move(bins));
    size_t count = 0;
    for (size_t rank = 0; rank < capacities.size(); ++rank) {
        const auto minCount =
            static_cast<size_t>(std::ceil(bins[rank].seconds / capacities[rank].microBatchSeconds));
        count = std::max(count, std::min(bins[rank].clips.size(), std::max<size_t>(minCount, 1)));
    }
    // Collectives keep the ranks in lockstep, so a rank with fewer micro-batches would only wait.
    for (std::vector<MicroBatches> partitioned(capacities.size());; ++count) {
        for (size_t rank = 0; rank < capacities.size(); ++rank) {
            partitioned[rank] =
                cutIntoMicroBatches(bins[rank], durations, capacities[rank].microBatchSeconds, count);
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

}  // namespace wavtune::train
