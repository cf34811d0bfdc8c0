#include "core/speech/network/layout.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include <fmt/core.h>

#include "core/speech/network/heads.h"

namespace wavtune::speech {

int64_t TensorLayout::size() const {
    return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

size_t TensorLayout::firstMatch(std::initializer_list<const char*> parts) const {
    const auto matches = [this](const char* part) { return name.find(part) != std::string::npos; };
    return std::ranges::find_if(parts, matches) - parts.begin();
}

const TensorLayout& BlockLayout::tensor(const std::string& name) const {
    const auto found = std::ranges::find(tensors, name, &TensorLayout::name);
    if (found == tensors.end()) {
        throw std::logic_error("the layout of " + title + " has no tensor " + name);
    }
    return *found;
}

bool BlockLayout::isTrained(const Trained& trained) const {
    if (!trained.anything || (layer >= 0 && layer < trained.frozenLayers)) {
        return false;
    }
    switch (kind) {
    case BlockKind::FrontEnd:
        return trained.base && trained.frozenLayers == 0 && trained.convEncoder;
    case BlockKind::Projection:
        return trained.base && trained.frozenLayers == 0;
    case BlockKind::Layer:
    case BlockKind::FinalNorm:
        return trained.base;
    case BlockKind::Adapter:
        return trained.adapters;
    case BlockKind::LowRank:
    case BlockKind::Subsampler:
    case BlockKind::Head:
        break;
    }
    return true;
}

BlockBuilder::BlockBuilder(BlockKind kind, std::string title, std::string prefix, int64_t layer)
    : block_{.kind = kind, .prefix = std::move(prefix), .title = std::move(title), .layer = layer} {}

void BlockBuilder::add(const std::string& name, Shape shape, bool decays, Fill fill) {
    (decays ? block_.tensors : exempt_).push_back({block_.prefix + name, std::move(shape), 0, fill});
}

void BlockBuilder::addLinear(const std::string& name, int64_t inputs, int64_t outputs, bool mayBeNew) {
    add(name + ".weight", {outputs, inputs}, true, mayBeNew ? Fill::Normal : Fill::Never);
    add(name + ".bias", {outputs}, false, mayBeNew ? Fill::Zeros : Fill::Never);
}

void BlockBuilder::addNorm(const std::string& name, int64_t size, bool mayBeNew) {
    add(name + ".weight", {size}, false, mayBeNew ? Fill::Ones : Fill::Never);
    add(name + ".bias", {size}, false, mayBeNew ? Fill::Zeros : Fill::Never);
}

void BlockBuilder::addFeatureProjection(const ModelConfig& config, bool hasNorm) {
    if (hasNorm) {
        addNorm(kFeatureNorm, config.featureSize);
    }
    addLinear(kProjection, config.featureSize, config.hiddenSize);
    if (config.masks()) {
        // With channel masks alone it gets no gradient, and PyTorch then does not decay it.
        add(kMaskEmbedding, {config.hiddenSize}, config.timeMask.probability > 0, Fill::Uniform);
    }
}

void BlockBuilder::addLowRank(const std::string& name, int64_t inputs, int64_t outputs, int64_t rank) {
    add(name + kLowRankDown, {rank, inputs}, true, Fill::ByInputs);
    add(name + kLowRankUp, {outputs, rank}, true, Fill::Zeros);
}

BlockLayout BlockBuilder::finish() {
    for (const TensorLayout& tensor : block_.tensors) {
        block_.decayedSize += tensor.size();
    }
    block_.tensors.insert(block_.tensors.end(), exempt_.begin(), exempt_.end());
    int64_t end = 0;
    for (TensorLayout& tensor : block_.tensors) {
        tensor.offset = end;
        end += tensor.size();
    }
    block_.size = (end + kBufferBlock - 1) / kBufferBlock * kBufferBlock;
    return block_;
}

std::string prefixOfLayer(const ModelConfig& config, int64_t layer) {
    return fmt::format("{}{}{}.", config.encoderPrefix(), kLayerPrefix, layer);
}

BlockBuilder partOfLayer(BlockKind kind, const char* title, const ModelConfig& config, int64_t layer) {
    return {kind, fmt::format("{}layer {}", title, layer), prefixOfLayer(config, layer), layer};
}

size_t steadyBlockCount(const ModelConfig& config, const Trained& trained) {
    const std::vector<BlockLayout> blocks = layOutNetwork(config);
    // The cache holds only hidden states, and neither pooled ones nor WavLM's position bias.
    const bool handsOnMore =
        config.mixesLayers || (config.distanceBuckets > 0 && trained.frozenLayers < config.layers);
    const int64_t layers = handsOnMore                ? 0
                           : config.isEncoderRandom() ? std::min(trained.frozenLayers, config.steadyLayers)
                                                      : trained.frozenLayers;
    if (layers == 0) {
        return blocks.front().kind == BlockKind::FrontEnd && !blocks.front().isTrained(trained) ? 1 : 0;
    }
    return std::ranges::find(blocks.rbegin(), blocks.rend(), layers - 1, &BlockLayout::layer).base() -
           blocks.begin();
}

std::vector<BlockLayout> layOutNetwork(const ModelConfig& config) {
    std::vector<BlockLayout> blocks = config.architecture->layOutEncoder(config);
    blocks.push_back(layOutHead(config));
    return blocks;
}

}  // namespace wavtune::speech
