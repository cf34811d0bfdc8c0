#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/config/settings.h"
#include "core/train/batching/sampler.h"

namespace wavtune::train {

/// How the ranks carry out an update, with every `auto` resolved. Only the precision changes its result.
struct EngineSettings {
    config::Precision precision = config::Precision::Fp32;
    std::vector<int64_t> fp32Blocks;  ///< blocks that run in fp32, because they overflowed in fp16
    bool reducesInHalf = false;
    int64_t zeroStage = 0;
    config::Offload optimizerOffload =
        config::Offload::None;  ///< from ZeRO stage 2, gradients are offloaded too
    config::Offload paramOffload = config::Offload::None;
    int64_t recomputedBlocks = 0;  ///< activation checkpointing covers the first n trained blocks
    // These two have one entry per rank.
    std::vector<double> microBatchSeconds;
    std::vector<double> shares;  ///< of an update's audio, relative to each other

    bool operator==(const EngineSettings&) const = default;

    static void fields(auto& self, auto visit) {
        visit("precision", self.precision);
        visit("fp32_stages", self.fp32Blocks);
        visit("reduces_in_half", self.reducesInHalf);
        visit("zero_stage", self.zeroStage);
        visit("offload_optimizer", self.optimizerOffload);
        visit("offload_param", self.paramOffload);
        visit("recomputed_stages", self.recomputedBlocks);
        visit("pass_seconds", self.microBatchSeconds);
        visit("shares", self.shares);
    }
};

std::vector<Capacity> capacitiesOf(const EngineSettings& settings);

/// Lowers the memory that `settings` need, after `rank` ran out of memory on `microBatches`. It shortens the
/// micro-batches on all ranks or, if a single clip was too large, recomputes all `recomputableBlocks`.
/// Returns false if neither can help.
bool makeRoom(EngineSettings& settings, size_t rank, const MicroBatches& microBatches,
              std::span<const double> durations, int64_t recomputableBlocks);

}  // namespace wavtune::train
