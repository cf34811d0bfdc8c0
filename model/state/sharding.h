#pragma once

#include "model/distributed/collectives.h"
#include "model/network/network.h"
#include "model/state/slices.h"

namespace wavtune {

/// How a rank holds the state of a network. Each stage's buffers are padded and cut into one equal slice per
/// rank, whatever tensors the cuts fall in. At ZeRO stage 0 the one slice is the whole.
struct Sharding {
    StageList stages;
    Backend& backend;
    Collectives& collectives;
    int64_t zeroStage = 0;
    Placement optimizer;
    Placement weights;

    int64_t parts() const { return zeroStage > 0 ? collectives.ranks() : 1; }
    int64_t sliceSize(const Stage& stage) const { return stage.layout().sliceSize(parts()); }
    int64_t wholeSize(const Stage& stage) const { return sliceSize(stage) * parts(); }
    int64_t ownStart(const Stage& stage) const {
        return zeroStage > 0 ? collectives.rank() * sliceSize(stage) : 0;
    }
    at::Tensor ownPartOf(const at::Tensor& whole, const Stage& stage) const {
        return whole.narrow(0, ownStart(stage), sliceSize(stage));
    }

    /// By stage. With `trainedOnly`, a frozen stage's is 0.
    std::vector<int64_t> sliceSizes(bool trainedOnly) const {
        std::vector<int64_t> sizes;
        for (const Stage* stage : stages) {
            sizes.push_back(trainedOnly && !stage->trainable() ? 0 : sliceSize(*stage));
        }
        return sizes;
    }
};

}  // namespace wavtune
