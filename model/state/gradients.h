#pragma once

#include <deque>

#include "model/state/sharding.h"

namespace wavtune {

/// A rank's fp32 gradients, and their sums over the ranks. Up to ZeRO stage 1 every stage adds up the passes
/// in a buffer of its own, which is reduced in the last. From stage 2 they share two buffers, and each pass
/// is reduced and added to the slices. Once constructed it allocates nothing while a walk lasts, so a rank
/// that is out of memory can still do its part.
class Gradients {
public:
    /// The ranks exchange values of `wireType`.
    Gradients(const Sharding& sharding, at::ScalarType wireType);

    /// After finish(): this rank's part of the sums.
    Slices& slices() { return *slices_; }

    /// Around each stage's backward pass. All ranks must make the same calls. Returns whether the pass must
    /// overwrite the matrices' gradients, which it is never asked to if it has no clips.
    bool open(const Block& block, bool hasClips);
    void close(const Block& block, bool isLastMicroBatch);

    /// Waits for the sums. Summed over the ranks, the squares of the result's values are those of all
    /// gradients.
    at::Tensor finish();

    void clear(const BlockList& blocks);

private:
    struct Reduction {
        const Block* block;
        at::Tensor wire;
        Collectives::Pending pending;
        size_t lane;
        bool isLastMicroBatch;
    };

    bool isSharded() const { return sharding_.zeroStage >= 2; }
    at::Tensor bufferOf(const Block& block) const;
    void settleOldest();

    const Sharding& sharding_;
    std::unique_ptr<Slices> slices_;
    std::vector<at::Tensor> buffers_;  ///< by stage, or the two that all share
    std::vector<bool> isStale_;        ///< by stage: its own buffer counts as zeros, whatever it holds
    std::vector<at::Tensor> wires_;    ///< two, unless the ranks exchange fp32
    std::deque<Reduction> reductions_;
    size_t lane_ = 0;  ///< which of two is next
    /// By blocks, because one fp32 sum of millions of squares loses digits, and runs on one thread.
    at::Tensor blockNorms_;
    std::vector<at::Tensor> blockNormsByBlock_;
};

}  // namespace wavtune
