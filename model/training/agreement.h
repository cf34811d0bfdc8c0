#pragma once

#include "model/training/rank.h"

namespace wavtune {

/// The work that a walk was given, and the settings to change if it was too much.
struct Assignment {
    const std::vector<MicroBatches>& partitioned;  ///< by rank
    std::span<const double> durations;
    EngineSettings& settings;
    int64_t recomputableBlocks;  ///< 0 if there is no backward pass
};

/// Ends a walk with one all-reduce, which is also the only time that the host waits for the device. Returns
/// the sums over the ranks of `onHost`, followed by those of the doubles `onDevice`.
///
/// If a rank ran out of memory, or a block overflowed in fp16, all ranks instead change their settings alike,
/// rank 0 warns, and the result is empty: the work must be done again. Throws if nothing can help.
std::optional<std::vector<double>> agree(const Rank& rank, const BlockWalk& walk,
                                         const Assignment& assignment, std::vector<double> onHost,
                                         std::vector<at::Tensor> onDevice);

}  // namespace wavtune
