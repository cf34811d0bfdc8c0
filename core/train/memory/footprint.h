#pragma once

#include <span>

#include "core/speech/network/architecture.h"
#include "core/train/memory/engine_settings.h"

namespace wavtune::train {

/// One rank's bytes between updates, with the buffers that sharding and offload stream through.
struct StateBytes {
    int64_t weights = 0;
    int64_t gradients = 0;
    int64_t optimizer = 0;
    int64_t inHostMemory = 0;  ///< offloaded
    int64_t inFiles = 0;

    int64_t onDevice() const { return weights + gradients + optimizer; }
};

/// What the engine allocates for a network, worked out from its config. It mirrors model/state/ and the block
/// walk; the architecture gives each block's activation bytes.
class Footprint {
public:
    Footprint(const speech::ModelConfig& config, const speech::Trained& trained, bool onGpu);

    StateBytes state(const EngineSettings& settings, int64_t worldSize) const;

    /// Peak bytes beyond the state, for a micro-batch of clips with these durations in seconds.
    int64_t training(const EngineSettings& settings, std::span<const double> clips) const;
    int64_t evaluation(const EngineSettings& settings, std::span<const double> clips) const;

    /// The blocks from the first trained one up to the head, which is never computed twice.
    int64_t recomputableBlocks() const;
    int64_t weightCount() const;
    int64_t trainedWeightCount() const;
    int64_t largestBlockBytes() const;

private:
    speech::MicroBatchShape shapeOf(const EngineSettings& settings, std::span<const double> clips) const;
    speech::BlockBytes bytesOf(const speech::BlockLayout& block,
                               const speech::MicroBatchShape& microBatch) const;
    /// The micro-batch's inputs and the derived weights, which are held throughout.
    int64_t fixedBytes(const speech::MicroBatchShape& microBatch) const;

    speech::ModelConfig config_;
    std::vector<speech::BlockLayout> blocks_;
    speech::Trained trained_;
    bool onGpu_;
};

}  // namespace wavtune::train
