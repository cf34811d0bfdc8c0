#include "core/network/layout.h"

#include <numeric>

#include <fmt/core.h>

namespace wavtune {
namespace {

class StageBuilder {
public:
    StageBuilder(StageKind kind, std::string title, std::string prefix, int64_t layer = -1)
        : stage_{.kind = kind, .prefix = std::move(prefix), .title = std::move(title), .layer = layer} {}

    void add(const std::string& name, Shape shape, bool decays, Fill fill = Fill::Never) {
        (decays ? stage_.tensors : exempt_).push_back({stage_.prefix + name, std::move(shape), 0, fill});
    }

    void addLinear(const std::string& name, int64_t inputs, int64_t outputs, bool mayBeNew = false) {
        add(name + ".weight", {outputs, inputs}, true, mayBeNew ? Fill::Normal : Fill::Never);
        add(name + ".bias", {outputs}, false, mayBeNew ? Fill::Zeros : Fill::Never);
    }

    void addNorm(const std::string& name, int64_t width, bool mayBeNew = false) {
        add(name + ".weight", {width}, false, mayBeNew ? Fill::Ones : Fill::Never);
        add(name + ".bias", {width}, false, mayBeNew ? Fill::Zeros : Fill::Never);
    }

    StageLayout finish() {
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
    StageLayout stage_;
    std::vector<TensorLayout> exempt_;
};

StageLayout layOutConvEncoder(const ModelConfig& config) {
    StageBuilder stage(StageKind::ConvEncoder, "the conv encoder",
                       config.encoderPrefix() + "feature_extractor.conv_layers.");
    int64_t inputs = 1;
    for (size_t i = 0; i < config.convLayers.size(); ++i) {
        const ConvLayer& layer = config.convLayers[i];
        stage.add(fmt::format("{}.conv.weight", i), {layer.channels, inputs, layer.kernel}, true);
        if (config.convBias) {
            stage.add(fmt::format("{}.conv.bias", i), {layer.channels}, false);
        }
        if (config.convLayerNorm || i == 0) {
            stage.addNorm(fmt::format("{}.layer_norm", i), layer.channels);
        }
        inputs = layer.channels;
    }
    return stage.finish();
}

StageLayout layOutProjection(const ModelConfig& config) {
    StageBuilder stage(StageKind::Projection, "the projection", config.encoderPrefix());
    const int64_t features = config.convLayers.back().channels;
    if (config.normalisesFeatures) {
        stage.addNorm("feature_projection.layer_norm", features);
    }
    stage.addLinear("feature_projection.projection", features, config.width);
    if (config.masks()) {
        // With channel masks alone it gets no gradient, and PyTorch then does not decay it.
        stage.add("masked_spec_embed", {config.width}, config.timeMask.probability > 0, Fill::Uniform);
    }
    const std::string conv = "encoder.pos_conv_embed.conv.";
    stage.add(conv + "parametrizations.weight.original0", {1, 1, config.positionKernel}, true);
    stage.add(conv + "parametrizations.weight.original1",
              {config.width, config.width / config.positionGroups, config.positionKernel}, true);
    stage.add(conv + "bias", {config.width}, false);
    if (!config.normFirst) {
        stage.addNorm("encoder.layer_norm", config.width);
    }
    return stage.finish();
}

StageBuilder partOfLayer(StageKind kind, const char* title, const ModelConfig& config, int64_t layer) {
    return {kind, fmt::format("{}layer {}", title, layer),
            fmt::format("{}encoder.layers.{}.", config.encoderPrefix(), layer), layer};
}

/// The inputs and outputs of one of kLayerMatrices.
std::pair<int64_t, int64_t> sidesOf(std::string_view matrix, const ModelConfig& config) {
    return {matrix.ends_with("output_dense") ? config.feedForwardWidth : config.width,
            matrix.ends_with("intermediate_dense") ? config.feedForwardWidth : config.width};
}

StageLayout layOutLowRank(const ModelConfig& config, int64_t layer) {
    StageBuilder stage = partOfLayer(StageKind::LowRank, "LoRA for ", config, layer);
    for (const std::string name : kLayerMatrices) {
        const auto [inputs, outputs] = sidesOf(name, config);
        stage.add(name + kLowRankDown, {config.lowRank, inputs}, true, Fill::ByInputs);
        stage.add(name + kLowRankUp, {outputs, config.lowRank}, true, Fill::Zeros);
    }
    return stage.finish();
}

StageLayout layOutTransformerLayer(const ModelConfig& config, int64_t layer) {
    StageBuilder stage = partOfLayer(StageKind::TransformerLayer, "", config, layer);
    // Q, K and V lie side by side, so that one product computes all three.
    for (const std::string name : kLayerMatrices) {
        if (name.ends_with("intermediate_dense")) {
            stage.addNorm("layer_norm", config.width);
        }
        const auto [inputs, outputs] = sidesOf(name, config);
        stage.addLinear(name, inputs, outputs);
    }
    stage.addNorm("final_layer_norm", config.width);
    if (config.distanceBuckets > 0) {
        stage.add("attention.gru_rel_pos_const", {1, config.heads, 1, 1}, true);
        stage.addLinear("attention.gru_rel_pos_linear", config.width / config.heads, 8);
    }
    if (config.distanceBuckets > 0 && layer == 0) {
        stage.add("attention.rel_attn_embed.weight", {config.distanceBuckets, config.heads}, true);
    }
    return stage.finish();
}

StageLayout layOutAdapter(const ModelConfig& config, int64_t layer) {
    StageBuilder stage = partOfLayer(StageKind::Adapter, "the adapter of ", config, layer);
    stage.addNorm("adapter_layer.norm", config.width, /*mayBeNew=*/true);
    stage.addLinear("adapter_layer.linear_1", config.width, config.adapterWidth, /*mayBeNew=*/true);
    stage.addLinear("adapter_layer.linear_2", config.adapterWidth, config.width, /*mayBeNew=*/true);
    return stage.finish();
}

StageLayout layOutFinalNorm(const ModelConfig& config) {
    StageBuilder stage(StageKind::FinalNorm, "the last norm", config.encoderPrefix());
    stage.addNorm("encoder.layer_norm", config.width);
    return stage.finish();
}

StageLayout layOutHead(const ModelConfig& config) {
    StageBuilder stage(StageKind::Head, "the head", "");
    if (config.normFirst && config.adapterWidth == 0) {
        stage.addNorm(config.encoderPrefix() + "encoder.layer_norm", config.width);
    }
    if (config.mixesLayers) {
        stage.add("layer_weights", {config.layers + 1}, true, Fill::EqualShares);
    }
    if (config.classifies()) {
        stage.addLinear("projector", config.width, config.pooledWidth, /*mayBeNew=*/true);
    }
    stage.addLinear(config.headName(), config.classifies() ? config.pooledWidth : config.width,
                    config.classes,
                    /*mayBeNew=*/true);
    return stage.finish();
}

}  // namespace

int64_t TensorLayout::size() const {
    return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

bool StageLayout::isTrained(const Trained& trained) const {
    if (!trained.anything || (layer >= 0 && layer < trained.frozenLayers)) {
        return false;
    }
    switch (kind) {
    case StageKind::ConvEncoder:
        return trained.base && trained.frozenLayers == 0 && trained.convEncoder;
    case StageKind::Projection:
        return trained.base && trained.frozenLayers == 0;
    case StageKind::TransformerLayer:
    case StageKind::FinalNorm:
        return trained.base;
    case StageKind::Adapter:
        return trained.adapters;
    case StageKind::LowRank:
    case StageKind::Head:
        break;
    }
    return true;
}

std::vector<StageLayout> layOutNetwork(const ModelConfig& config) {
    std::vector<StageLayout> stages = {layOutConvEncoder(config), layOutProjection(config)};
    for (int64_t layer = 0; layer < config.layers; ++layer) {
        if (config.lowRank > 0) {
            stages.push_back(layOutLowRank(config, layer));
        }
        stages.push_back(layOutTransformerLayer(config, layer));
        if (config.adapterWidth > 0) {
            stages.push_back(layOutAdapter(config, layer));
        }
    }
    if (config.adapterWidth > 0) {
        stages.push_back(layOutFinalNorm(config));
    }
    stages.push_back(layOutHead(config));
    return stages;
}

}  // namespace wavtune
