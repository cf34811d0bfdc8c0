#pragma once

#include <optional>

#include "model/engine/profile.h"
#include "model/state/model_state.h"

namespace wavtune {

/// Runs micro-batches forward and backward through the blocks. Every rank makes the same calls, with an empty
/// micro-batch if it has no clips, because the state's collectives are issued along the way. For the same
/// reason a rank that runs out of memory does not throw: it walks on without computing, and the ranks find
/// out together at the end.
class BlockWalk {
public:
    struct Overflow {
        size_t block;
        std::string clips;
    };

    /// The blocks at the bottom whose output a micro-batch may bring along for some of its clips.
    struct Caching {
        size_t blocks;
        std::function<void(const at::Tensor&)> onOutput;  ///< gets it for all clips
    };

    /// With `isHeadOnly`, the backward walk ends at the head, as if all before it were frozen.
    BlockWalk(ModelState& state, BlockList blocks, bool isHeadOnly = false, Profile* profile = nullptr)
        : state_(state), blocks_(std::move(blocks)), isHeadOnly_(isHeadOnly), profile_(profile) {}

    /// The last boundary, with no gradients kept. It is empty if the micro-batch is, or once memory has run
    /// out.
    Boundary forward(const MicroBatch& microBatch, const Caching& caching = {});

    /// The same, cutting the autograd graph at each boundary; then walks backward, adding `lossScale` times
    /// the gradient of the clips' summed loss to the state. Blocks before `firstKept`, an index into the
    /// network, keep only their input, and run again just before their backward pass.
    Boundary forwardAndBack(const MicroBatch& microBatch, size_t firstKept, double lossScale,
                            bool isLastMicroBatch, const Caching& caching = {});

    /// Does `work`, unless memory has run out before.
    template <class Work>
    void compute(Work work) {
        try {
            if (!isOutOfMemory_) {
                work();
            }
        } catch (const c10::OutOfMemoryError&) {
            isOutOfMemory_ = true;
        }
    }

    bool isOutOfMemory() const { return isOutOfMemory_; }

    /// A number on the device, which is not finite if a block's output in fp16 was not.
    at::Tensor overflowProbe() const;
    /// Where that began. It makes the host wait for the device.
    std::optional<Overflow> firstOverflow() const;

private:
    struct Visit;
    struct Probe {
        Overflow place;
        at::Tensor sum;  ///< of the block's output
    };

    /// Runs `work` through compute() and times it, unless the micro-batch is empty.
    template <class Work>
    void visit(const Block& block, const MicroBatch& microBatch, const char* direction, Work work);
    /// Begins the route, and returns the input of the first block that is not cached.
    Boundary walkCachedBlocks(BlockList route, const MicroBatch& microBatch, const Caching& caching);
    Boundary run(const Block& block, const Boundary& input, const MicroBatch& microBatch, bool keepGraph);
    static Boundary propagate(const Block& block, Visit visit, const Boundary& outputGradients,
                              const MicroBatch& microBatch, bool overwrites);

    ModelState& state_;
    BlockList blocks_;
    bool isHeadOnly_;
    Profile* profile_;
    bool isOutOfMemory_ = false;
    std::vector<Probe> probes_;
};

}  // namespace wavtune
