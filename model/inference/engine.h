#pragma once

#include <optional>

#include "model/inference/streams.h"

namespace wavtune::inference {

/// Runs a graph on the CPU, with its weights packed once.
///
/// Only a value that is needed twice, or for the whole clip at once, is ever stored. All else streams from
/// one stored value to the next, in tiles of frames that any free thread takes. So no thread waits at a
/// barrier for one that the system has put aside.
class Engine {
public:
    /// `precision` is fp32, bf16 or int8. It has read all weights when it returns.
    Engine(speech::graph::Graph graph, config::Precision precision);

    /// The logits of a clip that gives at least one frame. Several threads may call it at once. `threads` is
    /// how many it should keep busy.
    std::vector<float> run(std::span<const float> input, int64_t threads) const;

private:
    struct Clip;

    std::unique_ptr<Stream> open(const Clip& clip, speech::graph::Value value, FrameRange range) const;
    Matrix compute(const Clip& clip, speech::graph::Value value, int64_t threads) const;
    /// Null unless `value` is a conv of the samples, whose output is the network's largest.
    const speech::graph::Conv* firstConvAt(speech::graph::Value value) const;

    speech::graph::Graph graph_;
    config::Precision precision_;
    // By node.
    std::vector<std::optional<PackedWeights>> weights_;
    std::vector<bool> isStored_;
    std::vector<speech::graph::Value> lastUse_;  ///< the last stored value that is computed from it
};

}  // namespace wavtune::inference
