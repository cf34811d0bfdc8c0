#include "model/network/wav2vec2/blocks.h"

#include <ATen/ATen.h>

namespace wavtune {
namespace {

class Adapter : public Block {
public:
    using Block::Block;

    Boundary forward(const Boundary& input, const MicroBatch& microBatch) const override {
        const at::Tensor& hidden = input[kHidden];
        const at::Tensor normalised =
            at::layer_norm(hidden, hidden.size(1), norm_.weight, norm_.bias, speech::kDefaultNormEpsilon);
        const at::Tensor narrow = applyLinear(kernels(), normalised, down_).relu();
        return withHidden(input, hidden + applyLinear(kernels(), narrow, up_), microBatch);
    }

private:
    Affine norm_ = affine(speech::wav2vec2::kAdapterNorm);
    Affine down_ = affine(speech::wav2vec2::kAdapterDown);
    Affine up_ = affine(speech::wav2vec2::kAdapterUp);
};

/// All of MMS's languages share it, so it stays frozen while one's head is trained.
class FinalNorm : public Block {
public:
    using Block::Block;

    Boundary forward(const Boundary& input, const MicroBatch& /*microBatch*/) const override {
        Boundary output = input;
        output[kHidden] = normalise(input[kHidden], norm_);
        return output;
    }

private:
    Affine norm_ = finalNorm(speech::kEncoderNorm);
};

}  // namespace

std::unique_ptr<Block> makeWav2Vec2Block(const BlockSetup& setup) {
    switch (setup.layout.kind) {
    case speech::BlockKind::FrontEnd:
        return makeConvEncoder(setup);
    case speech::BlockKind::Projection:
        return makeProjection(setup);
    case speech::BlockKind::LowRank:
        return makeLowRank(setup, {speech::wav2vec2::kLinears.begin(), speech::wav2vec2::kLinears.end()});
    case speech::BlockKind::Layer:
        return makeTransformerLayer(setup);
    case speech::BlockKind::Adapter:
        return std::make_unique<Adapter>(setup);
    case speech::BlockKind::FinalNorm:
    case speech::BlockKind::Subsampler:
    case speech::BlockKind::Head:
        break;
    }
    return std::make_unique<FinalNorm>(setup);
}

}  // namespace wavtune
