#include <ATen/ATen.h>

#include "model/network/wav2vec2/blocks.h"

namespace wavtune {
namespace {

class Projection : public Block {
public:
    using Block::Block;

    Boundary forward(const Boundary& input, const MicroBatch& microBatch) const override {
        at::Tensor hidden = projectFeatures(input[0], projection_, microBatch);
        hidden =
            hidden + applyActivation(kernels(), own_.convActivation,
                                     positionalConv(hidden.to(computeDtype()), microBatch), positionBias_);
        hidden = applyDropout(kernels(), normalise(hidden, encoderNorm_),
                              dropoutAt("output", config().hiddenDropout, microBatch));
        return withHidden({}, hidden, microBatch);
    }

    void forgetDerivedWeights() const override { filter_ = {}; }

private:
    struct Filter {
        at::Tensor weight;   ///< in the compute dtype
        at::Tensor lengths;  ///< [1, 1, kernel]: the norm of each tap's direction
    };

    /// The positional conv's weight norm, worked out once an update. ATen's own kernel for it would leave
    /// most of a GPU idle.
    at::Tensor normalisedFilter() const {
        const at::Tensor direction = direction_.detach();
        const at::Tensor magnitude = magnitude_.detach();
        if (!filter_.weight.defined()) {
            const at::Tensor lengths =
                direction.square().sum(at::IntArrayRef{0, 1}, /*keepdim=*/true).sqrt_();
            at::Tensor weight = at::empty_like(direction, computeDtype());
            filter_ = {at::mul_out(weight, direction, magnitude / lengths), lengths};
        }
        const auto backward = [direction, magnitude, lengths = filter_.lengths](const at::Tensor& gradient) {
            const at::Tensor along =
                (gradient * direction).sum(at::IntArrayRef{0, 1}, /*keepdim=*/true) / lengths;
            const at::Tensor scale = magnitude / lengths;
            return Tensors{(gradient * scale).addcmul_(direction, scale * along / lengths, -1), along};
        };
        return attachToAutograd({filter_.weight, backward}, {direction_, magnitude_});
    }

    /// One convolution over all clips, set half a kernel of zeros apart so that none sees its neighbour.
    at::Tensor positionalConv(const at::Tensor& hidden, const MicroBatch& microBatch) const {
        const int64_t gap = own_.positionKernel / 2;
        std::vector<int64_t> places;
        for (int64_t start = 0; const int64_t frames : microBatch.frames) {
            for (int64_t frame = 0; frame < frames; ++frame) {
                places.push_back(start + frame);
            }
            start += frames + gap;
        }
        const at::Tensor index = upload(places, hidden.device());
        const int64_t length = places.back() + own_.positionKernel;
        const at::Tensor spaced =
            hidden.new_zeros({length, hidden.size(1)}).index_copy_(0, index + gap, hidden);
        const at::Tensor filter = normalisedFilter();
        return attachToAutograd(kernels().groupedConv({spaced.detach(), filter.detach()}), {spaced, filter})
            .index_select(0, index);
    }

    const speech::Wav2Vec2& own_ = speech::wav2vec2Of(config());
    FeatureProjection projection_ = featureProjection(own_.normalisesFeatures);
    at::Tensor magnitude_ = parameter(speech::wav2vec2::kPositionMagnitude);
    at::Tensor direction_ = parameter(speech::wav2vec2::kPositionDirection);
    at::Tensor positionBias_ = parameter(speech::wav2vec2::kPositionBias);
    Affine encoderNorm_ = config().normFirst ? Affine() : affine(speech::kEncoderNorm);
    mutable Filter filter_;
};

}  // namespace

std::unique_ptr<Block> makeProjection(const BlockSetup& setup) {
    return std::make_unique<Projection>(setup);
}

}  // namespace wavtune
