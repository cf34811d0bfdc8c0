#pragma once

#include <vector>

#include "core/options/options.h"
#include "model/network/network.h"

namespace wavtune {

/// AdamW with gradient clipping, over the stages' flat buffers.
class AdamW {
public:
    AdamW(const Network& network, const Options& options);

    /// Updates the weights of `stages` by their gradients over `divisor`, then zeroes those. Any other stage
    /// gets neither decay nor a step, as in PyTorch. Returns the norm before clipping; if that is not finite,
    /// no weight or moment changes.
    double step(const StageList& stages, double divisor, double learningRate);

    /// Updates so far, per stage of the network.
    std::vector<int64_t> stepCounts() const;
    int64_t bytes() const;

    /// Moments go by their tensor's name, so any number of ranks can load them.
    void save(const fs::path& file) const;
    void load(const fs::path& file, const std::vector<int64_t>& stepCounts);

private:
    struct State {
        const Stage* stage;
        at::Tensor mean;  ///< undefined for a frozen stage
        at::Tensor meanSquare;
        int64_t steps = 0;
    };

    void apply(const std::vector<State*>& states, double divisor, double learningRate, bool decayed) const;

    double beta1_;
    double beta2_;
    double epsilon_;
    double weightDecay_;
    double maxNorm_;
    std::vector<State> states_;
};

}  // namespace wavtune
