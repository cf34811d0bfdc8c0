#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace wavtune::train {

/// What decides an update's clips. It is resolved once: a resumed run keeps it on any number of devices.
struct BatchPlan {
    int64_t clipsPerUpdate = 0;    ///< 0 if updates are measured in seconds
    double secondsPerUpdate = 0;   ///< on average
    std::string order = "random";  ///< random, group_by_length or sequential
    int64_t seed = 0;

    bool operator==(const BatchPlan&) const = default;

    static void fields(auto& self, auto visit) {
        visit("clips_per_update", self.clipsPerUpdate);
        visit("seconds_per_update", self.secondsPerUpdate);
        visit("order", self.order);
        visit("seed", self.seed);
    }
};

/// Picks each update's clips from the seed and the step alone. An epoch visits every clip once.
class Sampler {
public:
    Sampler(BatchPlan plan, std::vector<double> durations);

    int64_t updatesPerEpoch() const { return updatesPerEpoch_; }

    /// Indices of the clips of update `step`, counted from 1.
    std::vector<int64_t> clipsOf(int64_t step);

private:
    void planEpoch(int64_t epoch);
    std::vector<std::vector<int64_t>> cutIntoUpdates(const std::vector<int64_t>& order) const;

    BatchPlan plan_;
    std::vector<double> durations_;
    double totalSeconds_;
    int64_t updatesPerEpoch_;
    int64_t plannedEpoch_ = -1;
    std::vector<std::vector<int64_t>> updates_;
};

/// How much audio one rank takes.
struct Capacity {
    double microBatchSeconds;  ///< the limit for a micro-batch; a single clip may exceed it
    double share = 1;          ///< its part of each batch's audio, relative to the other ranks'
};

/// Clip indices, grouped by micro-batch.
using MicroBatches = std::vector<std::vector<int64_t>>;

/// Splits `clips` among the ranks by duration, and each rank's part into micro-batches of about equal
/// duration. Every rank gets the same number of micro-batches, the shortest first; one is empty only if the
/// rank has too few clips. `durations` is in seconds, by clip index. `capacities` is by rank.
std::vector<MicroBatches> partition(std::vector<int64_t> clips, std::span<const double> durations,
                                    std::span<const Capacity> capacities);

/// The micro-batch that needs the most memory: the longest clips that fit into one together.
std::vector<int64_t> costliestMicroBatch(std::span<const double> durations, double microBatchSeconds);

double secondsOf(const std::vector<int64_t>& clips, std::span<const double> durations);

}  // namespace wavtune::train
