#pragma once

#include <span>

#include "core/network/layout.h"
#include "core/plan/engine_settings.h"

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

    StateBytes state(const EngineSettings& settings, int64_t ranks) const;

    /// The peak beyond the state, for a pass over clips of these seconds: forward and back, or forward only.
    int64_t training(const EngineSettings& settings, std::span<const double> clips) const;
    int64_t evaluation(const EngineSettings& settings, std::span<const double> clips) const;

    /// The stages from the first trained one up to the head, which is never computed twice.
    int64_t recomputableStages() const;
    int64_t weightCount() const;
    int64_t trainedWeightCount() const;
    int64_t largestStageBytes() const;

private:
    struct PassShape;
    struct StageBytes {
        int64_t output;    ///< the boundary after it
        int64_t kept;      ///< for its backward pass, besides its input and output
        int64_t forward;   ///< at most, while it runs and keeps nothing
        int64_t backward;  ///< at most, on top of `kept`
    };

    PassShape shapeOf(const EngineSettings& settings, std::span<const double> clips) const;
    StageBytes bytesOf(const StageLayout& stage, const PassShape& pass) const;
    StageBytes convEncoder(const PassShape& pass) const;
    StageBytes projection(const PassShape& pass) const;
    StageBytes transformerLayer(const PassShape& pass, bool isTrained) const;
    StageBytes ctcHead(const PassShape& pass) const;
    /// What the stages work out from their weights once an update.
    int64_t derivedWeights(int64_t value) const;

    ModelConfig config_;
    std::vector<StageLayout> stages_;
    Trained trained_;
    bool onGpu_;
};

}  // namespace wavtune
