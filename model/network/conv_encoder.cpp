#include <ATen/ATen.h>

#include "model/network/stage.h"

namespace wavtune {
namespace {

/// HF builds the encoder's norms with PyTorch's default, not with the config's value.
constexpr double kConvNormEpsilon = 1e-5;

/// A strided convolution of [steps, inputs] as matrix products, with `weight` as [outputs, kernel * inputs].
/// Windows overlap, but `stride` taps at a time they do not, so each such group is a matrix that needs no
/// copy.
at::Tensor convolve(const at::Tensor& input, const Affine& conv, const ConvLayer& shape) {
    const int64_t inputs = input.size(1);
    const int64_t steps = (input.size(0) - shape.kernel) / shape.stride + 1;
    const int64_t tapsAtOnce = inputs == 1 ? shape.kernel : shape.stride;  // Raw samples are cheap to copy.
    at::Tensor output;
    for (int64_t tap = 0; tap < shape.kernel; tap += tapsAtOnce) {
        const int64_t columns = std::min(tapsAtOnce, shape.kernel - tap) * inputs;
        const at::Tensor windows = input.view(-1)
                                       .slice(0, tap * inputs)
                                       .unfold(0, columns, shape.stride * inputs)
                                       .narrow(0, 0, steps);
        const at::Tensor taps = conv.weight.narrow(1, tap * inputs, columns).t();
        if (output.defined()) {
            output.addmm_(windows, taps);
        } else {
            output = conv.bias.defined() ? at::addmm(conv.bias, windows, taps) : windows.mm(taps);
        }
    }
    return output;
}

/// The first conv with its group norm built in, for one clip. The conv is linear, so each channel's mean and
/// variance over the clip follow from those of the ten samples in a window. That spares several sweeps over
/// the network's largest tensor, and lets a clip be encoded piece by piece.
Affine foldGroupNorm(const at::Tensor& clip, const at::Tensor& convWeight, const Affine& norm,
                     const ConvLayer& shape) {
    const at::Tensor windows = clip.to(at::kDouble).unfold(0, shape.kernel, shape.stride);
    const at::Tensor mean = windows.mean(0);
    const at::Tensor centred = windows - mean;
    const at::Tensor covariance = centred.t().mm(centred) / windows.size(0);
    const at::Tensor weight = convWeight.to(at::kDouble);
    const at::Tensor variance = (weight.mm(covariance) * weight).sum(1);
    const at::Tensor folded = weight * (norm.weight * (variance + kConvNormEpsilon).rsqrt()).unsqueeze(1);
    return {folded.to(at::kFloat), (norm.bias - folded.mv(mean)).to(at::kFloat)};
}

class ConvEncoder : public Stage {
public:
    explicit ConvEncoder(const StageSetup& setup) : Stage(setup) {
        for (size_t i = 0; i < config().convLayers.size(); ++i) {
            convs_.push_back(affine(std::to_string(i) + ".conv"));
            norms_.push_back(affine(std::to_string(i) + ".layer_norm"));
        }
    }

    Boundary forward(const Boundary& input, const Pass& pass) const override {
        std::vector<Affine> convs = convs_;
        for (Affine& conv : convs) {
            conv.weight = conv.weight.transpose(1, 2).reshape({conv.weight.size(0), -1});
        }
        // The first conv stays in fp32: it is cheap, and half precision would add noise to the samples.
        for (size_t i = 1; i < convs.size(); ++i) {
            convs[i] = castTo(arithmetic().type, convs[i]);
        }
        const at::Tensor firstWeight = convs[0].weight;
        const int64_t pieceFrames = convPieceFrames(!input[0].is_cpu());
        const std::vector<at::Tensor> clips = input[0].split_with_sizes(pass.samples);
        std::vector<at::Tensor> pieces;
        for (size_t i = 0; i < clips.size(); ++i) {
            if (!config().convLayerNorm) {
                convs[0] = foldGroupNorm(clips[i], firstWeight, norms_[0], config().convLayers[0]);
            }
            for (int64_t done = 0; done < pass.frames[i]; done += pieceFrames) {
                const int64_t frames = std::min(pieceFrames, pass.frames[i] - done);
                const int64_t samples = (frames - 1) * config().hop() + config().receptiveField();
                pieces.push_back(encode(clips[i].narrow(0, done * config().hop(), samples), convs));
            }
        }
        return {at::cat(pieces).to(at::kFloat)};
    }

private:
    at::Tensor encode(const at::Tensor& samples, const std::vector<Affine>& convs) const {
        at::Tensor hidden = samples.unsqueeze(1);
        for (size_t i = 0; i < convs.size(); ++i) {
            hidden = convolve(asOperand(hidden), convs[i], config().convLayers[i]).to(hidden.scalar_type());
            if (config().convLayerNorm) {
                hidden = at::layer_norm(hidden.to(at::kFloat), hidden.size(1), norms_[i].weight,
                                        norms_[i].bias, kConvNormEpsilon);
            }
            hidden = forProducts(activate(hidden, config().convActivation));
        }
        return hidden;
    }

    std::vector<Affine> convs_;
    std::vector<Affine> norms_;
};

}  // namespace

std::unique_ptr<Stage> makeConvEncoder(const StageSetup& setup) {
    return std::make_unique<ConvEncoder>(setup);
}

}  // namespace wavtune
