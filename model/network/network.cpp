#include "model/network/network.h"

#include <ATen/ATen.h>

#include "core/train/batching/augmentation.h"
#include "model/network/heads/heads.h"
#include "model/network/w2v_bert/blocks.h"
#include "model/network/wav2vec2/blocks.h"

namespace wavtune {
namespace {

/// The other blocks' matmuls are too small to gain from half precision.
bool hasLargeMatmuls(speech::BlockKind kind) {
    return kind == speech::BlockKind::FrontEnd || kind == speech::BlockKind::Projection ||
           kind == speech::BlockKind::Layer || kind == speech::BlockKind::Subsampler;
}

}  // namespace

at::ScalarType scalarTypeOf(config::Precision precision) {
    return precision == config::Precision::Fp32   ? at::kFloat
           : precision == config::Precision::Bf16 ? at::kBFloat16
                                                  : at::kHalf;
}

std::unique_ptr<Block> makeBlock(const BlockSetup& setup, int64_t blank) {
    std::unique_ptr<Block> block = setup.layout.kind == speech::BlockKind::Head ? makeHead(setup, blank)
                                   : setup.config.takesSamples()                ? makeWav2Vec2Block(setup)
                                                                                : makeW2vBertBlock(setup);
    block->requireAllClaimed();
    return block;
}

Network::Network(speech::ModelConfig config, int64_t blank, const speech::Trained& trained,
                 KernelTable kernels, const train::EngineSettings& settings)
    : config_(std::move(config)), kernels_(std::move(kernels)) {
    for (const speech::BlockLayout& layout : speech::layOutNetwork(config_)) {
        const size_t index = blocks_.size();
        const bool mayBeHalf =
            hasLargeMatmuls(layout.kind) && std::ranges::count(settings.fp32Blocks, index) == 0;
        blocks_.push_back(makeBlock({index, layout, config_, kernels_, layout.isTrained(trained),
                                     mayBeHalf ? scalarTypeOf(settings.precision) : at::kFloat},
                                    blank));
    }
}

BlockList Network::blocks() const {
    BlockList all(blocks_.size());
    std::ranges::transform(blocks_, all.begin(), [](const auto& block) { return block.get(); });
    return all;
}

BlockList Network::blocksOf(RandomKey updateKey) const {
    const train::Mask skipped = train::drawSkippedLayers(config_, updateKey);
    BlockList taking;
    for (const auto& block : blocks_) {
        if (const int64_t layer = block->layout().layer; layer < 0 || skipped[layer] == 0) {
            taking.push_back(block.get());
        }
    }
    return taking;
}

}  // namespace wavtune
