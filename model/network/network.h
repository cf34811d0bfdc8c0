#pragma once

#include <memory>
#include <vector>

#include "core/train/memory/engine_settings.h"
#include "model/network/common/block.h"

namespace wavtune {

/// The blocks that take part in an update or an evaluation, in order.
using BlockList = std::vector<const Block*>;

at::ScalarType scalarTypeOf(config::Precision precision);

/// The family's or the head's block for a layout. Throws std::logic_error unless the block claims exactly the
/// layout's tensors.
std::unique_ptr<Block> makeBlock(const BlockSetup& setup, int64_t blank);

/// An encoder with its head, as a list of blocks.
class Network {
public:
    Network(speech::ModelConfig config, int64_t blank, const speech::Trained& trained, KernelTable kernels,
            const train::EngineSettings& settings);
    Network(const Network&) = delete;
    Network& operator=(const Network&) = delete;

    const speech::ModelConfig& config() const { return config_; }
    const KernelTable& kernels() const { return kernels_; }
    c10::Device device() const { return kernels_.device; }

    Block& block(size_t index) { return *blocks_.at(index); }
    BlockList blocks() const;
    /// Without the layers that LayerDrop skips in that update.
    BlockList blocksOf(RandomKey updateKey) const;

private:
    speech::ModelConfig config_;
    KernelTable kernels_;
    std::vector<std::unique_ptr<Block>> blocks_;
};

}  // namespace wavtune
