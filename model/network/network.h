#pragma once

#include <memory>
#include <vector>

#include "model/network/stage.h"

namespace wavtune {

/// The stages that take part in an update or an evaluation, in order.
using StageList = std::vector<const Stage*>;

/// A model of the wav2vec2 kind with its head, as a list of stages.
class Network {
public:
    Network(ModelConfig config, int64_t blank, c10::Device device, const Trained& trained);
    Network(const Network&) = delete;
    Network& operator=(const Network&) = delete;

    const ModelConfig& config() const { return config_; }
    c10::Device device() const { return stages_.front()->weights().device(); }

    Stage& stage(size_t index) { return *stages_.at(index); }
    StageList stages() const;
    /// Without the layers that LayerDrop skips in that update.
    StageList stagesOf(RandomKey updateKey) const;

private:
    ModelConfig config_;
    std::vector<std::unique_ptr<Stage>> stages_;
};

}  // namespace wavtune
