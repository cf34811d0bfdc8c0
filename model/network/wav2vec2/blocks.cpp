#include "model/network/wav2vec2/blocks.h"

#include <ATen/ATen.h>

namespace wavtune {
namespace {

/// HF builds an adapter's norm with PyTorch's default, not with the config's value.
constexpr double kAdapterNormEpsilon = 1e-5;

/// Hands the next layer two matrices for each of its four matmuls: down to LoRA's rank, and up again.
class LowRank : public Block {
public:
    explicit LowRank(const BlockSetup& setup) : Block(setup) {
        for (const std::string name : speech::wav2vec2::kLinears) {
            downs_.push_back(parameter(name + speech::kLowRankDown));
            ups_.push_back(parameter(name + speech::kLowRankUp));
        }
    }

    // All are copies: by the time that the layer runs, this block's buffer may be bound to another.
    Boundary forward(const Boundary& input, const MicroBatch& /*microBatch*/) const override {
        constexpr size_t kJoined = 3;  // Q, K and V
        Boundary output = input;
        output.push_back(at::cat(at::TensorList(downs_).slice(0, kJoined)));
        output.push_back(at::block_diag(at::TensorList(ups_).slice(0, kJoined)) * config().lowRankScale);
        for (size_t i = kJoined; i < downs_.size(); ++i) {
            output.push_back(downs_[i].clone());
            output.push_back(ups_[i] * config().lowRankScale);
        }
        return output;
    }

private:
    std::vector<at::Tensor> downs_;
    std::vector<at::Tensor> ups_;
};

class Adapter : public Block {
public:
    using Block::Block;

    Boundary forward(const Boundary& input, const MicroBatch& microBatch) const override {
        const at::Tensor& hidden = input[kHidden];
        const at::Tensor normalised =
            at::layer_norm(hidden, hidden.size(1), norm_.weight, norm_.bias, kAdapterNormEpsilon);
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
        return std::make_unique<LowRank>(setup);
    case speech::BlockKind::Layer:
        return makeTransformerLayer(setup);
    case speech::BlockKind::Adapter:
        return std::make_unique<Adapter>(setup);
    case speech::BlockKind::FinalNorm:
    case speech::BlockKind::Head:
        break;
    }
    return std::make_unique<FinalNorm>(setup);
}

}  // namespace wavtune
