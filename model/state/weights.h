#pragma once

#include "model/state/sharding.h"

namespace wavtune {

/// A rank's fp32 weights. Up to ZeRO stage 2 every stage has its whole buffer all the time. At stage 3 they
/// share two: one stage computes in the first while the next is gathered into the second. So weight norm, and
/// everything else, sees whole tensors.
class Weights {
public:
    explicit Weights(const Sharding& sharding);

    Slices& slices() { return *slices_; }

    /// Announces the stages that will be visited, in order. All ranks must follow the same route.
    void beginRoute(StageList route);
    /// Makes the route's next stage ready to compute, at the cost of the one before.
    void advance();
    void endRoute();

    /// Follows a change to this rank's slice of a stage, on all ranks. It holds after finishPublishing().
    void publish(const Stage& stage);
    void finishPublishing();

private:
    bool isSharded() const { return sharding_.zeroStage == 3; }
    void startGather(size_t place);

    const Sharding& sharding_;
    std::unique_ptr<Slices> slices_;
    std::vector<at::Tensor> buffers_;  ///< by stage, or the two that all share
    std::vector<Collectives::Pending> pending_;
    StageList route_;
    size_t next_ = 0;
};

}  // namespace wavtune
