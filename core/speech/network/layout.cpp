#include "core/speech/network/layout.h"

#include <numeric>

#include <fmt/core.h>

namespace wavtune {
namespace {

class BlockBuilder {
public:
    BlockBuilder(BlockKind kind, std::string title, std::string prefix, int64_t layer = -1)
        : stage_{.kind = kind, .prefix = std::move(prefix), .title = std::move(title), .layer = layer} {}

    void add(const std::string& name, Shape shape, bool decays, Fill fill = Fill::Never) {
        (decays ? stage_.tensors : exempt_).push_back({stage_.prefix + name, std::move(shape), 0, fill});
    }

    void addLinear(const std::string& name, int64_t inputs, int64_t outputs, bool mayBeNew = false) {
        add(name + ".weight", {outputs, inputs}, true, mayBeNew ? Fill::Normal : Fill::Never);
        add(name + ".bias", {outputs}, false, mayBeNew ? Fill::Zeros : Fill::Never);
    }

    void addNorm(const std::string& name, int64_t hiddenSize, bool mayBeNew = false) {
        add(name + ".weight", {hiddenSize}, false, mayBeNew ? Fill::Ones : Fill::Never);
        add(name + ".bias", {hiddenSize}, false, mayBeNew ? Fill::Zeros : Fill::Never);
    }

    BlockLayout finish() {
        for (const TensorLayout& tensor : stage_.tensors) {
            stage_.decayedSize += tensor.size();
        }
        stage_.tensors.insert(stage_.tensors.end(), exempt_.begin(), exempt_.end());
        int64_t end = 0;
        for (TensorLayout& tensor : stage_.tensors) {
            tensor.offset = end;
            end += tensor.size();
        }
        stage_.size = (end + kBufferBlock - 1) / kBufferBlock * kBufferBlock;
        return stage_;
    }

private:
    BlockLayout stage_;
    std::vector<TensorLayout> exempt_;
};

BlockLayout layOutConvEncoder(const ModelConfig& config) {
    BlockBuilder block(BlockKind::ConvEncoder, "the conv encoder",
                       config.encoderPrefix() + "feature_extractor.conv_layers.");
    int64_t inputs = 1;
    for (size_t i = 0; i < config.convLayers.size(); ++i) {
        const ConvLayer& layer = config.convLayers[i];
        block.add(fmt::format("{}.conv.weight", i), {layer.channels, inputs, layer.kernel}, true);
        if (config.convBias) {
            block.add(fmt::format("{}.conv.bias", i), {layer.channels}, false);
        }
        if (config.convLayerNorm || i == 0) {
            block.addNorm(fmt::format("{}.layer_norm", i), layer.channels);
        }
        inputs = layer.channels;
    }
    return block.finish();
}

BlockLayout layOutProjection(const ModelConfig& config) {
    BlockBuilder block(BlockKind::Projection, "the projection", config.encoderPrefix());
    const int64_t features = config.convLayers.back().channels;
    if (config.normalisesFeatures) {
        block.addNorm("feature_projection.layer_norm", features);
    }
    block.addLinear("feature_projection.projection", features, config.hiddenSize);
    if (config.masks()) {
        // With channel masks alone it gets no gradient, and PyTorch then does not decay it.
        block.add("masked_spec_embed", {config.hiddenSize}, config.timeMask.probability > 0, Fill::Uniform);
    }
    const std::string conv = "encoder.pos_conv_embed.conv.";
    block.add(conv + "parametrizations.weight.original0", {1, 1, config.positionKernel}, true);
    block.add(conv + "parametrizations.weight.original1",
              {config.hiddenSize, config.hiddenSize / config.positionGroups, config.positionKernel}, true);
    block.add(conv + "bias", {config.hiddenSize}, false);
    if (!config.normFirst) {
        block.addNorm("encoder.layer_norm", config.hiddenSize);
    }
    return block.finish();
}

BlockBuilder partOfLayer(BlockKind kind, const char* title, const ModelConfig& config, int64_t layer) {
    return {kind, fmt::format("{}layer {}", title, layer),
            fmt::format("{}encoder.layers.{}.", config.encoderPrefix(), layer), layer};
}

/// The inputs and outputs of one of kLayerMatrices.
std::pair<int64_t, int64_t> sidesOf(std::string_view matrix, const ModelConfig& config) {
    return {matrix.ends_with("output_dense") ? config.intermediateSize : config.hiddenSize,
            matrix.ends_with("intermediate_dense") ? config.intermediateSize : config.hiddenSize};
}

BlockLayout layOutLowRank(const ModelConfig& config, int64_t layer) {
    BlockBuilder block = partOfLayer(BlockKind::LowRank, "LoRA for ", config, layer);
    for (const std::string name : kLayerMatrices) {
        const auto [inputs, outputs] = sidesOf(name, config);
        block.add(name + kLowRankDown, {config.lowRank, inputs}, true, Fill::ByInputs);
        block.add(name + kLowRankUp, {outputs, config.lowRank}, true, Fill::Zeros);
    }
    return block.finish();
}

BlockLayout layOutTransformerLayer(const ModelConfig& config, int64_t layer) {
    BlockBuilder block = partOfLayer(BlockKind::TransformerLayer, "", config, layer);
    // Q, K and V lie side by side, so that one product computes all three.
    for (const std::string name : kLayerMatrices) {
        if (name.ends_with("intermediate_dense")) {
            block.addNorm("layer_norm", config.hiddenSize);
        }
        const auto [inputs, outputs] = sidesOf(name, config);
        block.addLinear(name, inputs, outputs);
    }
    block.addNorm("final_layer_norm", config.hiddenSize);
    if (config.distanceBuckets > 0) {
        block.add("attention.gru_rel_pos_const", {1, config.heads, 1, 1}, true);
        block.addLinear("attention.gru_rel_pos_linear", config.hiddenSize / config.heads, 8);
    }
    if (config.distanceBuckets > 0 && layer == 0) {
        block.add("attention.rel_attn_embed.weight", {config.distanceBuckets, config.heads}, true);
    }
    return block.finish();
}

BlockLayout layOutAdapter(const ModelConfig& config, int64_t layer) {
    BlockBuilder block = partOfLayer(BlockKind::Adapter, "the adapter of ", config, layer);
    block.addNorm("adapter_layer.norm", config.hiddenSize, /*mayBeNew=*/true);
    block.addLinear("adapter_layer.linear_1", config.hiddenSize, config.adapterSize, /*mayBeNew=*/true);
    block.addLinear("adapter_layer.linear_2", config.adapterSize, config.hiddenSize, /*mayBeNew=*/true);
    return block.finish();
}

BlockLayout layOutFinalNorm(const ModelConfig& config) {
    BlockBuilder block(BlockKind::FinalNorm, "the last norm", config.encoderPrefix());
    block.addNorm("encoder.layer_norm", config.hiddenSize);
    return block.finish();
}

BlockLayout layOutHead(const ModelConfig& config) {
    BlockBuilder block(BlockKind::Head, "the head", "");
    if (config.normFirst && config.adapterSize == 0) {
        block.addNorm(config.encoderPrefix() + "encoder.layer_norm", config.hiddenSize);
    }
    if (config.mixesLayers) {
        block.add("layer_weights", {config.layers + 1}, true, Fill::EqualShares);
    }
    if (config.classifies()) {
        block.addLinear("projector", config.hiddenSize, config.classifierProjSize, /*mayBeNew=*/true);
    }
    block.addLinear(config.headName(), config.classifies() ? config.classifierProjSize : config.hiddenSize,
                    config.classes,
                    /*mayBeNew=*/true);
    return block.finish();
}

}  // namespace

int64_t TensorLayout::size() const {
    return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

bool BlockLayout::isTrained(const Trained& trained) const {
    if (!trained.anything || (layer >= 0 && layer < trained.frozenLayers)) {
        return false;
    }
    switch (kind) {
    case BlockKind::ConvEncoder:
        return trained.base && trained.frozenLayers == 0 && trained.convEncoder;
    case BlockKind::Projection:
        return trained.base && trained.frozenLayers == 0;
    case BlockKind::TransformerLayer:
    case BlockKind::FinalNorm:
        return trained.base;
    case BlockKind::Adapter:
        return trained.adapters;
    case BlockKind::LowRank:
    case BlockKind::Head:
        break;
    }
    return true;
}

std::vector<BlockLayout> layOutNetwork(const ModelConfig& config) {
    std::vector<BlockLayout> blocks = {layOutConvEncoder(config), layOutProjection(config)};
    for (int64_t layer = 0; layer < config.layers; ++layer) {
        if (config.lowRank > 0) {
            blocks.push_back(layOutLowRank(config, layer));
        }
        blocks.push_back(layOutTransformerLayer(config, layer));
        if (config.adapterSize > 0) {
            blocks.push_back(layOutAdapter(config, layer));
        }
    }
    if (config.adapterSize > 0) {
        blocks.push_back(layOutFinalNorm(config));
    }
    blocks.push_back(layOutHead(config));
    return blocks;
}

}  // namespace wavtune
