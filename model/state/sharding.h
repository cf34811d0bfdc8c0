#pragma once

#include "model/distributed/collectives.h"
#include "model/network/network.h"
#include "model/state/slices.h"

namespace wavtune {

/// How a rank holds the state of a network. Each block's buffers are padded and cut into one equal slice per
/// rank, whatever tensors the cuts fall in. At ZeRO stage 0 the one slice is the whole.
struct Sharding {
    BlockList blocks;
    Backend& backend;
    Collectives& collectives;
    int64_t zeroStage = 0;
    Placement optimizer;
    Placement weights;

    int64_t parts() const { return zeroStage > 0 ? collectives.worldSize() : 1; }
    int64_t sliceSize(const Block& block) const { return block.layout().sliceSize(parts()); }
    int64_t wholeSize(const Block& block) const { return sliceSize(block) * parts(); }
    int64_t ownStart(const Block& block) const {
        return zeroStage > 0 ? collectives.rank() * sliceSize(block) : 0;
    }
    at::Tensor ownPartOf(const at::Tensor& whole, const Block& block) const {
        return whole.narrow(0, ownStart(block), sliceSize(block));
    }

    /// By block. With `trainedOnly`, a frozen block's is 0.
    std::vector<int64_t> sliceSizes(bool trainedOnly) const {
        std::vector<int64_t> sizes;
        for (const Block* block : blocks) {
            sizes.push_back(trainedOnly && !block->trainable() ? 0 : sliceSize(*block));
        }
        return sizes;
    }
};

}  // namespace wavtune
