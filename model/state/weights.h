#pragma once

#include "model/state/sharding.h"

namespace wavtune {

/// A rank's fp32 weights, and the half-precision copies that the layers' matmuls read. Up to ZeRO stage 2
/// every stage has its whole buffers all the time. At stage 3 they share two pairs: one stage computes in the
/// first while the next is gathered into the second. So weight norm, and everything else, sees whole tensors.
///
/// Where a stage has a half-precision copy, the ranks gather that, and in fp32 only its biases and norms. The
/// other ranks' parts of its fp32 matrices are then out of date, and nothing reads them.
class Weights {
public:
    explicit Weights(const Sharding& sharding);

    Slices& slices() { return *slices_; }
    /// For the optimizer to refresh along with this rank's slice; undefined if no such copy is kept.
    at::Tensor ownHalfCopy(const Block& block) const;

    /// Announces the stages that will be visited, in order. All ranks must follow the same route.
    void beginRoute(BlockList route);
    /// Makes the route's next stage ready to compute, at the cost of the one before.
    void advance();
    void endRoute();

    /// Follows a change to this rank's slice of a stage, on all ranks. Its all-gather goes on until a route
    /// reaches the stage, so it overlaps the next forward pass.
    void publish(const Block& block, bool isHalfCopyFresh);
    /// Follows a stage's falling back to fp32, on all ranks.
    void gatherAgain(const Block& block);
    /// Waits for all that was published.
    void finishPublishing();

private:
    struct Buffers {
        at::Tensor whole;
        at::Tensor half;  ///< undefined if no stage of theirs has such a copy
        Collectives::Pending gather;
    };

    bool isSharded() const { return sharding_.zeroStage == 3; }
    Buffers& buffersAt(size_t place) { return buffers_[isSharded() ? place % 2 : route_[place]->index()]; }
    void prepare(size_t place);
    void startAllGather(const Block& block, const at::Tensor& own, Buffers& buffers, bool isHalfCopyFresh);
    void finishGather(Buffers& buffers);

    const Sharding& sharding_;
    std::unique_ptr<Slices> slices_;
    std::vector<Buffers> buffers_;  ///< by stage, or the two that all share
    BlockList route_;
    size_t next_ = 0;
};

}  // namespace wavtune
