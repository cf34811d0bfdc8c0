#pragma once

#include <vector>

#include "core/config/settings.h"
#include "model/engine/profile.h"
#include "model/state/model_state.h"

namespace wavtune {

/// AdamW with gradient clipping. Each rank updates its own slices, a block at a time.
class AdamW {
public:
    /// `stepCounts` is by block, or empty for a new run.
    AdamW(ModelState& state, const KernelTable& kernels, const config::OptimizerSettings& settings,
          std::vector<int64_t> stepCounts, Profile* profile = nullptr);

    /// Updates the weights of `blocks` with their gradients divided by `divisor`; `norm` is the gradient norm
    /// after that division. Any other block gets neither decay nor a step, as in PyTorch. A collective.
    void step(const BlockList& blocks, double divisor, double norm, double learningRate);

    const std::vector<int64_t>& stepCounts() const { return stepCounts_; }

private:
    void prefetch(const Block& block);
    void update(const Block& block, double divisor, double learningRate);

    ModelState& state_;
    const KernelTable& kernels_;
    Profile* profile_;
    config::OptimizerSettings settings_;
    std::vector<int64_t> stepCounts_;
};

}  // namespace wavtune
