#pragma once

#include "model/state/sharding.h"

namespace wavtune {

/// A rank's fp32 weights, and the half-precision copies that the layers' matmuls read. Up to ZeRO stage 2
/// every block has its whole buffers all the time. At stage 3 they share two pairs: one block computes in the
/// first while the next is gathered into the second. So weight norm, and everything else, sees whole tensors.
///
/// Where a block has a half-precision copy, the ranks gather that, and in fp32 only its biases and norms. The
/// other ranks' parts of its fp32 matrices are then out of date, and nothing reads them.
class Weights {
public:
    explicit Weights(const Sharding& sharding);

    Slices& slices() { return *slices_; }
    /// For the optimizer to refresh along with this rank's slice; undefined if no such copy is kept.
    at::Tensor ownHalfCopy(const Block& block) const;

    /// Announces the blocks that will be visited, in order. All ranks must follow the same route.
    void beginRoute(BlockList route);
    /// Binds the weights of the route's next block. The block before it may lose its own.
    void advance();
    void endRoute();

    /// All ranks must call it after changing their slices of a block. Its all-gather goes on until a route
    /// reaches the block, so it overlaps the next forward pass.
    void publish(const Block& block, bool isHalfCopyFresh);
    /// All ranks must call it after a block has fallen back to fp32.
    void gatherAgain(const Block& block);
    /// Waits for all that was published.
    void finishPublishing();

private:
    struct Buffers {
        at::Tensor whole;
        at::Tensor half;  ///< undefined if no block of theirs has such a copy
        Collectives::Pending gather;
    };

    bool isSharded() const { return sharding_.zeroStage == 3; }
    Buffers& buffersAt(size_t place) { return buffers_[isSharded() ? place % 2 : route_[place]->index()]; }
    void prepare(size_t place);
    void startAllGather(const Block& block, const at::Tensor& own, Buffers& buffers, bool isHalfCopyFresh);
    void finishAllGather(Buffers& buffers);

    const Sharding& sharding_;
    std::unique_ptr<Slices> slices_;
    std::vector<Buffers> buffers_;  ///< by block, or the two that all share
    BlockList route_;
    size_t next_ = 0;
};

}  // namespace wavtune
