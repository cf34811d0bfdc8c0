#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace wavtune {

/// What one rank takes.
struct Capacity {
    double microBatchSeconds;  ///< the most that it works on at once; a single clip may exceed it
    double share = 1;          ///< of the audio, relative to the other ranks'
};

/// Clip indices, by pass.
using MicroBatches = std::vector<std::vector<int64_t>>;

/// Shares `clips` among the ranks by their audio, and cuts each share into passes of equal audio. Every rank
/// gets the same number of passes, with the lightest first; one is empty only where the rank has too few
/// clips. `durations` is by clip index.
std::vector<MicroBatches> partition(std::vector<int64_t> clips, std::span<const double> durations,
                                    std::span<const Capacity> worldSize);

/// The pass that needs the most memory: the longest clips that fit into it together.
std::vector<int64_t> costliestMicroBatch(std::span<const double> durations, double microBatchSeconds);

double secondsOf(const std::vector<int64_t>& clips, std::span<const double> durations);

}  // namespace wavtune
