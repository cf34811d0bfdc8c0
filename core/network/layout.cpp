#include "core/network/layout.h"

#include <numeric>

#include <fmt/core.h>

namespace wavtune {
namespace {

class StageBuilder {
public:
    StageBuilder(StageKind kind, std::string title, std::string prefix)
        : stage_{.kind = kind, .prefix = std::move(prefix), .title = std::move(title)} {}

    void add(const std::string& name, Shape shape, bool decays) {
        (decays ? stage_.tensors : exempt_).push_back({stage_.prefix + name, std::move(shape)});
    }

    void addLinear(const std::string& name, int64_t inputs, int64_t outputs) {
        add(name + ".weight", {outputs, inputs}, true);
        add(name + ".bias", {outputs}, false);
    }

    void addNorm(const std::string& name, int64_t width) {
        add(name + ".weight", {width}, false);
        add(name + ".bias", {width}, false);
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
    StageBuilder stage(StageKind::ConvEncoder, "the conv encoder", "wav2vec2.feature_extractor.conv_layers.");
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
    StageBuilder stage(StageKind::Projection, "the projection", std::string(kEncoderPrefix));
    const int64_t features = config.convLayers.back().channels;
    stage.addNorm("feature_projection.layer_norm", features);
    stage.addLinear("feature_projection.projection", features, config.width);
    if (config.masks()) {
        // With channel masks alone it gets no gradient, and PyTorch then does not decay it.
        stage.add("masked_spec_embed", {config.width}, config.timeMask.probability > 0);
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

StageLayout layOutTransformerLayer(const ModelConfig& config, int64_t index) {
    StageBuilder stage(StageKind::TransformerLayer, fmt::format("layer {}", index),
                       fmt::format("wav2vec2.encoder.layers.{}.", index));
    // Q, K and V lie side by side, so that one product computes all three.
    for (const char* name :
         {"attention.q_proj", "attention.k_proj", "attention.v_proj", "attention.out_proj"}) {
        stage.addLinear(name, config.width, config.width);
    }
    stage.addNorm("layer_norm", config.width);
    stage.addLinear("feed_forward.intermediate_dense", config.width, config.feedForwardWidth);
    stage.addLinear("feed_forward.output_dense", config.feedForwardWidth, config.width);
    stage.addNorm("final_layer_norm", config.width);
    return stage.finish();
}

StageLayout layOutHead(const ModelConfig& config) {
    StageBuilder stage(StageKind::Head, "the head", "");
    if (config.normFirst) {
        stage.addNorm("wav2vec2.encoder.layer_norm", config.width);
    }
    stage.addLinear("lm_head", config.width, config.classes);
    return stage.finish();
}

}  // namespace

int64_t TensorLayout::size() const {
    return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

std::vector<StageLayout> layOutNetwork(const ModelConfig& config) {
    std::vector<StageLayout> stages = {layOutConvEncoder(config), layOutProjection(config)};
    for (int64_t index = 0; index < config.layers; ++index) {
        stages.push_back(layOutTransformerLayer(config, index));
    }
    stages.push_back(layOutHead(config));
    return stages;
}

}  // namespace wavtune
