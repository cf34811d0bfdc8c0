#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace wavtune::train {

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
