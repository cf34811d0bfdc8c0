#pragma once

#include <span>

#include "core/speech/network/layout.h"
#include "core/train/memory/engine_settings.h"

namespace wavtune {

/// One rank's bytes between updates, with the buffers that sharding and offload stream through.
struct StateBytes {
    int64_t weights = 0;
    int64_t gradients = 0;
    int64_t optimizer = 0;
    int64_t inHostMemory = 0;  ///< offloaded
    int64_t inFiles = 0;

    int64_t onDevice() const { return weights + gradients + optimizer; }
};

/// What the engine allocates for a network, worked out from its config. It mirrors model/: a change to what a
/// stage keeps belongs here too, and the tests on the simulated accelerator compare the two.
class Footprint {
public:
    Footprint(const ModelConfig& config, const Trained& trained, bool onGpu);

    StateBytes state(const EngineSettings& settings, int64_t worldSize) const;

    /// The peak beyond the state, for a pass over clips of these seconds: forward and back, or forward only.
    int64_t training(const EngineSettings& settings, std::span<const double> clips) const;
    int64_t evaluation(const EngineSettings& settings, std::span<const double> clips) const;

    /// The stages from the first trained one up to the head, which is never computed twice.
    int64_t recomputableBlocks() const;
    int64_t weightCount() const;
    int64_t trainedWeightCount() const;
    int64_t largestBlockBytes() const;

private:
    struct MicroBatchShape;
    struct BlockBytes {
        int64_t output;    ///< the boundary after it
        int64_t kept;      ///< for its backward pass, besides its input and output
        int64_t forward;   ///< at most, while it runs and keeps nothing
        int64_t backward;  ///< at most, on top of `kept`
    };

    MicroBatchShape shapeOf(const EngineSettings& settings, std::span<const double> clips) const;
    BlockBytes bytesOf(const BlockLayout& block, const MicroBatchShape& microBatch) const;
    BlockBytes convEncoder(const MicroBatchShape& microBatch) const;
    BlockBytes projection(const MicroBatchShape& microBatch) const;
    BlockBytes transformerLayer(const MicroBatchShape& microBatch, bool isTrained) const;
    BlockBytes ctcHead(const MicroBatchShape& microBatch) const;
    /// What the stages work out from their weights once an update.
    int64_t derivedWeights(int64_t value) const;

    ModelConfig config_;
    std::vector<BlockLayout> blocks_;
    Trained trained_;
    bool onGpu_;
};

}  // namespace wavtune
