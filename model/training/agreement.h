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

/// Ends a walk with the one all-reduce, and the one wait of ours for the device, that it needs. Returns the
/// sums over the ranks of `onHost`, followed by those of the doubles `onDevice`.
///
/// If a rank ran out of memory, or a stage overflowed in fp16, all ranks instead change their settings alike,
/// the leader says so, and the result is empty: the work must be done again. Throws if nothing can help.
std::optional<std::vector<double>> agree(const Rank& rank, const BlockWalk& walk,
                                         const Assignment& assignment, std::vector<double> onHost,
                                         std::vector<at::Tensor> onDevice);

}  // namespace wavtune
