#pragma once

#include <deque>

#include "model/state/sharding.h"

namespace wavtune {

/// A rank's fp32 gradients, and their sums over the ranks. Up to ZeRO stage 1 every block adds up the
/// micro-batches in a buffer of its own, which is reduced in the last. From stage 2 they share two buffers,
/// and each micro-batch is reduced and added to the slices. Once constructed it allocates nothing while a
/// walk lasts, so a rank that is out of memory can still do its part.
class Gradients {
public:
    /// The ranks exchange values of `commDtype`.
    Gradients(const Sharding& sharding, at::ScalarType commDtype);

    /// After finish(): this rank's part of the sums.
    Slices& slices() { return *slices_; }

    /// Around each block's backward pass. All ranks must make the same calls. open() returns whether the
    /// backward pass must overwrite the matrices' gradients; for an empty micro-batch it is false.
    bool open(const Block& block, bool hasClips);
    void close(const Block& block, bool isLastMicroBatch);

    /// Waits for the sums. Summed over the ranks, the squares of the result's values are those of all
    /// gradients.
    at::Tensor finish();

    void clear(const BlockList& blocks);

private:
    struct Reduction {
        const Block* block;
        at::Tensor commBuffer;
        Collectives::Pending pending;
        size_t lane;
        bool isLastMicroBatch;
    };

    bool isSharded() const { return sharding_.zeroStage >= 2; }
    at::Tensor bufferOf(const Block& block) const;
    void settleOldest();

    const Sharding& sharding_;
    std::unique_ptr<Slices> slices_;
    std::vector<at::Tensor> buffers_;      ///< by block, or the two that all share
    std::vector<bool> isStale_;            ///< by block: its own buffer counts as zeros, whatever it holds
    std::vector<at::Tensor> commBuffers_;  ///< two, unless the ranks exchange fp32
    std::deque<Reduction> reductions_;
    size_t lane_ = 0;  ///< which of two is next
    /// A norm for each 1,024 values, because one fp32 sum of millions of squares loses digits, and runs on
    /// one thread.
    at::Tensor chunkNorms_;
    std::vector<at::Tensor> chunkNormsByBlock_;
};

}  // namespace wavtune
