#include "model/network/w2v_bert/blocks.h"

#include <ATen/ATen.h>

#include "model/kernels/upload.h"

namespace wavtune {
namespace {

/// From filter banks to [total frames, hidden size].
class FilterBankProjection : public Block {
public:
    using Block::Block;

    Boundary forward(const Boundary& input, const MicroBatch& microBatch) const override {
        const at::Tensor hidden = projectFeatures(input[0], projection_, microBatch);
        return withHidden(
            {}, applyDropout(kernels(), hidden, dropoutAt("output", config().hiddenDropout, microBatch)),
            microBatch);
    }

private:
    FeatureProjection projection_ = featureProjection(/*hasNorm=*/true);
};

/// HF's `add_adapter`: transformer layers whose input passes a strided convolution. HF's LayerDrop can skip
/// them, and then has the wrong frame counts, so here it never does.
class SubsamplingAdapter : public Block {
public:
    explicit SubsamplingAdapter(const BlockSetup& setup) : Block(setup) {
        namespace names = speech::w2v_bert;
        if (config().outputSize != config().hiddenSize) {
            projection_ = affine(names::kAdapterProjection);
            projectionNorm_ = affine(names::kAdapterProjectionNorm);
        }
        for (int64_t number = 0; number < own_.adapterLayers; ++number) {
            const std::string prefix = names::kAdapterLayerPrefix + std::to_string(number) + '.';
            const std::string feedForward = prefix + names::kAdapterFeedForward;
            layers_.push_back(
                {prefix,
                 {affine(prefix + names::kResidualNorm), affine(prefix + names::kResidualConv)},
                 {affine(prefix + names::kAttentionNorm), affine(prefix + names::kAttentionConv)},
                 {affine(prefix + names::kQuery), affine(prefix + names::kKey),
                  affine(prefix + names::kValue)},
                 affine(prefix + names::kAttentionOutput),
                 affine(feedForward + names::kNormSuffix),
                 affine(feedForward + names::kIntermediate),
                 affine(feedForward + names::kOutput)});
        }
    }

    Boundary forward(const Boundary& input, const MicroBatch& microBatch) const override {
        at::Tensor hidden = input[kHidden];
        if (projection_.weight.defined()) {
            hidden = normalise(apply(projection_, hidden).to(at::kFloat), projectionNorm_);
        }
        std::vector<int64_t> frames = microBatch.frames;
        for (const Layer& layer : layers_) {
            hidden = runLayer(layer, hidden, frames, microBatch);
        }
        return {hidden};
    }

private:
    struct GatedConv {
        Affine norm;
        Affine conv;
    };

    struct Layer {
        std::string prefix;
        GatedConv residual;
        GatedConv beforeAttention;
        std::array<Affine, kQkvCount> qkv;
        Affine attentionOutput;
        Affine feedForwardNorm;
        Affine expand;
        Affine contract;
    };

    at::Tensor apply(const Affine& layer, const at::Tensor& input) const {
        return applyLinear(kernels(), input.to(computeDtype()), layer);
    }

    at::Tensor subsample(const GatedConv& step, const at::Tensor& hidden,
                         const std::vector<int64_t>& frames) const {
        const at::Tensor windows =
            gatherWindows(normalise(hidden, step.norm).to(computeDtype()), frames, own_.adapterWindows);
        return at::glu(apply(step.conv, windows.transpose(1, 2).flatten(1)), 1);
    }

    /// Changes `frames`, which are by clip, to those of its output.
    at::Tensor runLayer(const Layer& layer, const at::Tensor& input, std::vector<int64_t>& frames,
                        const MicroBatch& microBatch) const {
        const auto dropout = [&](const char* place, double rate) {
            return dropoutAt((layer.prefix + place).c_str(), rate, microBatch);
        };
        const at::Tensor residual = subsample(layer.residual, input, frames);
        const at::Tensor attending = subsample(layer.beforeAttention, input, frames);
        for (int64_t& count : frames) {
            count = own_.adapterWindows.countIn(count);
        }
        Tensors qkv;
        Tensors detached;
        for (const Affine& part : layer.qkv) {
            detached.push_back(
                qkv.emplace_back(apply(part, attending).unflatten(1, {config().heads, -1})).detach());
        }
        const Packing clips{frames, startsOf(frames, input.device())};
        const at::Tensor attended = attachToAutograd(
            kernels().attention({detached, clips, dropout("weights", config().attentionDropout)}), qkv);
        const at::Tensor hidden = residual + applyDropout(kernels(), apply(layer.attentionOutput, attended),
                                                          dropout("attention", config().convDropout));
        const at::Tensor activated = applyActivation(
            kernels(), own_.adapterActivation, apply(layer.expand, normalise(hidden, layer.feedForwardNorm)));
        const at::Tensor contracted =
            apply(layer.contract,
                  applyDropout(kernels(), activated, dropout("activation", config().activationDropout)));
        return hidden + applyDropout(kernels(), contracted, dropout("output", config().hiddenDropout));
    }

    const speech::W2vBert& own_ = speech::w2vBertOf(config());
    Affine projection_;
    Affine projectionNorm_;
    std::vector<Layer> layers_;
};

}  // namespace

std::unique_ptr<Block> makeW2vBertBlock(const BlockSetup& setup) {
    switch (setup.layout.kind) {
    case speech::BlockKind::Projection:
        return std::make_unique<FilterBankProjection>(setup);
    case speech::BlockKind::LowRank:
        return makeLowRank(setup, speech::w2v_bert::linears());
    case speech::BlockKind::Layer:
        return makeConformerLayer(setup);
    default:
        return std::make_unique<SubsamplingAdapter>(setup);
    }
}

}  // namespace wavtune
