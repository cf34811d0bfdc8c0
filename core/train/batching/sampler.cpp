#include "core/train/batching/sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/random.h"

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

Sampler::Sampler(BatchPlan plan, std::vector<double> durations)
    : plan_(std::move(plan)),
      durations_(std::move(durations)),
      totalSeconds_(std::accumulate(durations_.begin(), durations_.end(), 0.0)) {
    const int64_t clips = std::ssize(durations_);
    updatesPerEpoch_ =
        plan_.clipsPerUpdate > 0
            ? (clips + plan_.clipsPerUpdate - 1) / plan_.clipsPerUpdate
            : std::clamp<int64_t>(std::llround(std::ceil(totalSeconds_ / plan_.secondsPerUpdate)), 1, clips);
}

std::vector<int64_t> Sampler::clipsOf(int64_t step) {
    const int64_t epoch = (step - 1) / updatesPerEpoch_;
    if (epoch != plannedEpoch_) {
        planEpoch(epoch);
    }
    return updates_[(step - 1) % updatesPerEpoch_];
}

void Sampler::planEpoch(int64_t epoch) {
    Random random(RandomKey(plan_.seed).named("order").with(epoch));
    const int64_t clips = std::ssize(durations_);
    std::vector<int64_t> order(clips);
    std::iota(order.begin(), order.end(), 0);
    if (plan_.order != "sequential") {
        random.shuffle(order);
    }
    const bool grouped = plan_.order == "group_by_length";
    if (grouped) {
        // As in HF, sort within windows of up to 50 updates, so that each epoch forms other groups.
        const int64_t perUpdate = plan_.clipsPerUpdate > 0 ? plan_.clipsPerUpdate : clips / updatesPerEpoch_;
        const int64_t window = perUpdate * std::clamp<int64_t>(clips / (4 * perUpdate), 1, 50);
        for (int64_t first = 0; first < clips; first += window) {
            std::stable_sort(order.begin() + first, order.begin() + std::min(first + window, clips),
                             [this](int64_t a, int64_t b) { return durations_[a] > durations_[b]; });
        }
    }
    updates_ = cutIntoUpdates(order);
    if (grouped) {
        random.shuffle(updates_);
    }
    plannedEpoch_ = epoch;
}

std::vector<std::vector<int64_t>> Sampler::cutIntoUpdates(const std::vector<int64_t>& order) const {
    std::vector<std::vector<int64_t>> updates(updatesPerEpoch_);
    const double share = totalSeconds_ / static_cast<double>(updatesPerEpoch_);
    int64_t update = -1;
    double elapsed = 0;
    for (int64_t position = 0; position < std::ssize(order); ++position) {
        const double duration = durations_[order[position]];
        if (plan_.clipsPerUpdate > 0) {
            update = position / plan_.clipsPerUpdate;
        } else {
            // A clip goes to the update that its midpoint falls in, but no update may stay empty.
            const auto byTime = static_cast<int64_t>((elapsed + duration / 2) / share);
            const int64_t earliest = std::max(update, updatesPerEpoch_ - (std::ssize(order) - position));
            update = std::min({std::max(byTime, earliest), update + 1, updatesPerEpoch_ - 1});
        }
        updates[update].push_back(order[position]);
        elapsed += duration;
    }
    return updates;
}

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
