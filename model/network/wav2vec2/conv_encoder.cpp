#include <ATen/ATen.h>

#include "core/speech/wav2vec2/activation_bytes.h"
#include "model/network/wav2vec2/blocks.h"

namespace wavtune {
namespace {

/// A strided convolution of [steps, inputs] as matmuls, with `weight` as [outputs, kernel * inputs].
/// Windows overlap, but `stride` taps at a time they do not, so each such group is a matrix that needs no
/// copy.
at::Tensor convolve(const KernelTable& kernels, const at::Tensor& input, const Affine& conv,
                    const speech::ConvLayer& shape) {
    const int64_t inputs = input.size(1);
    const int64_t steps = (input.size(0) - shape.kernel) / shape.stride + 1;
    at::Tensor output;
    for (int64_t tap = 0; tap < shape.kernel; tap += shape.stride) {
        const int64_t columns = std::min(shape.stride, shape.kernel - tap) * inputs;
        const at::Tensor windows = input.view(-1)
                                       .slice(0, tap * inputs)
                                       .unfold(0, columns, shape.stride * inputs)
                                       .narrow(0, 0, steps);
        const at::Tensor taps = conv.weight.narrow(1, tap * inputs, columns).t();
        if (output.defined()) {
            kernels.addMatmul({output, windows, taps});
        } else {
            output = kernels.matmul({windows, taps, conv.bias});
        }
    }
    return output;
}

/// From [..., steps, kernel] to the sums of products of a window's samples and a 1: [..., kernel + 1, kernel
/// + 1].
at::Tensor momentsOf(const at::Tensor& windows, const at::Tensor& isCounted = {}) {
    at::Tensor extended = at::constant_pad_nd(windows.to(at::kDouble), {0, 1}, 1);
    if (isCounted.defined()) {
        extended.mul_(isCounted.unsqueeze(-1));
    }
    return extended.mT().matmul(extended);
}

/// The first conv with its group norm built in, for each clip that `moments` has. The conv is linear, so each
/// channel's mean and variance over a clip follow from those of the ten samples in a window. That spares
/// several sweeps over the network's largest tensor, and lets a clip be encoded piece by piece.
Affine foldGroupNorm(const at::Tensor& moments, const at::Tensor& convWeight, const Affine& norm) {
    const at::Tensor means = moments / moments.slice(-2, -1).slice(-1, -1);
    const at::Tensor mean = means.slice(-2, 0, -1).slice(-1, -1);
    const at::Tensor covariance = means.slice(-2, 0, -1).slice(-1, 0, -1) - mean * mean.mT();
    const at::Tensor weight = convWeight.to(at::kDouble);
    const at::Tensor variance = (weight.matmul(covariance) * weight).sum(-1);
    const at::Tensor folded =
        weight * (norm.weight * (variance + speech::kDefaultNormEpsilon).rsqrt()).unsqueeze(-1);
    return {folded.to(at::kFloat), (norm.bias - folded.matmul(mean).squeeze(-1)).to(at::kFloat)};
}

class ConvEncoder : public Block {
public:
    explicit ConvEncoder(const BlockSetup& setup) : Block(setup) {
        for (size_t i = 0; i < config().convLayers.size(); ++i) {
            const std::string number = std::to_string(i);
            convs_.push_back(
                {parameter(number + speech::wav2vec2::kConvWeight),
                 own_.convBias ? parameter(number + speech::wav2vec2::kConvBias) : at::Tensor()});
            norms_.push_back(own_.convLayerNorm || i == 0 ? affine(number + speech::wav2vec2::kConvNorm)
                                                          : Affine());
        }
    }

    Boundary forward(const Boundary& input, const MicroBatch& microBatch) const override {
        // Autograd must see the layout change of weights that learn, so only then is it made for each
        // micro-batch.
        if (!at::GradMode::is_enabled() && matrices_.empty()) {
            matrices_ = convsAsMatrices();
        }
        const std::vector<Affine> convs = at::GradMode::is_enabled() ? convsAsMatrices() : matrices_;
        return {kernels().prefersFewLaunches ? encodeTogether(input[0], microBatch, convs)
                                             : encodeApart(input[0], microBatch, convs)};
    }

    void forgetDerivedWeights() const override { matrices_.clear(); }

private:
    const speech::ConvLayer& firstShape() const { return config().convLayers.front(); }

    /// Each weight as [outputs, kernel * inputs]. The first conv stays in fp32: it is cheap, and half
    /// precision would add noise to the samples.
    std::vector<Affine> convsAsMatrices() const {
        std::vector<Affine> convs;
        for (const Affine& conv : convs_) {
            const at::ScalarType type = convs.empty() ? at::kFloat : computeDtype();
            convs.push_back({conv.weight.transpose(1, 2).flatten(1).to(type),
                             conv.bias.defined() ? conv.bias.to(type) : conv.bias});
        }
        return convs;
    }

    /// The first layer's output, [steps, channels], for so many samples from a hop on.
    using FirstLayer = std::function<at::Tensor(int64_t hop, int64_t samples)>;

    void encodePieces(const FirstLayer& first, int64_t frames, const std::vector<Affine>& convs,
                      std::vector<at::Tensor>& pieces) const {
        const int64_t piece = speech::convPieceFrames(/*onGpu=*/kernels().prefersFewLaunches);
        for (int64_t done = 0; done < frames; done += piece) {
            pieces.push_back(
                finishPiece(first(done, config().samplesOf(std::min(piece, frames - done))), convs));
        }
    }

    /// Clip by clip, so that no bit of a clip's features depends on its batch mates.
    at::Tensor encodeApart(const at::Tensor& audio, const MicroBatch& microBatch,
                           const std::vector<Affine>& convs) const {
        std::vector<at::Tensor> pieces;
        for (int64_t i = 0, hop = 0; i < std::ssize(microBatch.frames); hop += microBatch.hops[i++]) {
            const at::Tensor clip = audio.narrow(0, hop * config().hop(), microBatch.samples[i]);
            const Affine first =
                own_.convLayerNorm
                    ? convs[0]
                    : foldGroupNorm(momentsOf(clip.unfold(0, firstShape().kernel, firstShape().stride)),
                                    convs[0].weight, norms_[0]);
            encodePieces(sharedFirstLayer(clip, first), microBatch.frames[i], convs, pieces);
        }
        return at::cat(pieces);
    }

    /// As one signal, so that the number of kernels does not grow with that of the clips. The frames that
    /// straddle two clips are thrown away.
    at::Tensor encodeTogether(const at::Tensor& audio, const MicroBatch& microBatch,
                              const std::vector<Affine>& convs) const {
        std::vector<int64_t> rows;
        for (int64_t i = 0, hop = 0; i < std::ssize(microBatch.frames); hop += microBatch.hops[i++]) {
            for (int64_t frame = 0; frame < microBatch.frames[i]; ++frame) {
                rows.push_back(hop + frame);
            }
        }
        std::vector<at::Tensor> pieces;
        const FirstLayer first = own_.convLayerNorm ? sharedFirstLayer(audio, convs[0])
                                                    : firstLayerByClip(audio, microBatch, convs[0].weight);
        encodePieces(first, rows.back() + 1, convs, pieces);
        const at::Tensor joined = at::cat(std::exchange(pieces, {}));
        return joined.index_select(0, upload(rows, audio.device()));
    }

    FirstLayer sharedFirstLayer(const at::Tensor& audio, const Affine& conv) const {
        return [=, this](int64_t hop, int64_t samples) {
            const at::Tensor piece = audio.narrow(0, hop * config().hop(), samples);
            return activate(0, piece.unfold(0, firstShape().kernel, firstShape().stride), conv);
        };
    }

    /// Each hop is a small matmul with the folded weights of its clip.
    FirstLayer firstLayerByClip(const at::Tensor& audio, const MicroBatch& microBatch,
                                const at::Tensor& weight) const {
        const speech::ConvLayer shape = firstShape();
        const int64_t stepsPerHop = config().hop() / shape.stride;
        std::vector<int64_t> clipOfHop;
        std::vector<int64_t> stepsLeft;  // in its clip, from each hop on
        for (size_t i = 0; i < microBatch.hops.size(); ++i) {
            for (int64_t hop = 0; hop < microBatch.hops[i]; ++hop) {
                clipOfHop.push_back(static_cast<int64_t>(i));
                stepsLeft.push_back((microBatch.samples[i] - shape.kernel) / shape.stride + 1 -
                                    hop * stepsPerHop);
            }
        }
        const at::Tensor clips = upload(clipOfHop, audio.device());
        const at::Tensor windows = audio.unfold(0, shape.kernel, shape.stride)
                                       .narrow(0, 0, std::ssize(clipOfHop) * stepsPerHop)
                                       .unflatten(0, {-1, stepsPerHop});
        const at::Tensor byHop = momentsOf(
            windows,
            at::arange(stepsPerHop, clips.options()).lt(upload(stepsLeft, audio.device()).unsqueeze(1)));
        const Affine folded =
            foldGroupNorm(byHop.new_zeros({std::ssize(microBatch.hops), shape.kernel + 1, shape.kernel + 1})
                              .index_add_(0, clips, byHop),
                          weight, norms_[0]);
        return [=, this](int64_t hop, int64_t samples) {
            const int64_t steps = (samples - shape.kernel) / shape.stride + 1;
            const at::Tensor own = clips.narrow(0, hop, (steps + stepsPerHop - 1) / stepsPerHop);
            const at::Tensor convolved =
                at::baddbmm(folded.bias.index_select(0, own).unsqueeze(1),
                            windows.narrow(0, hop, own.size(0)), folded.weight.index_select(0, own).mT());
            return activate(0, convolved.flatten(0, 1).narrow(0, 0, steps));
        };
    }

    /// A layer's norm and activation, in the compute dtype. With `conv`, `input` is windows of samples, and
    /// otherwise the conv's output, which it may overwrite.
    at::Tensor activate(size_t layer, at::Tensor input, const Affine& conv = {}) const {
        const Affine norm = own_.convLayerNorm ? norms_[layer] : Affine();
        const int64_t channels = config().convLayers[layer].channels;
        if (!trainable() && own_.convActivation == speech::Activation::Gelu) {
            const bool isInPlace = !conv.weight.defined() && input.scalar_type() == computeDtype();
            at::Tensor output =
                isInPlace ? input : input.new_empty({input.size(0), channels}, computeDtype());
            kernels().normGelu({input, conv, norm, speech::kDefaultNormEpsilon, output});
            return output;
        }
        if (conv.weight.defined()) {
            input = kernels().matmul({input, conv.weight.t(), conv.bias});
        }
        if (norm.weight.defined()) {
            input = at::layer_norm(input.to(at::kFloat), channels, norm.weight, norm.bias,
                                   speech::kDefaultNormEpsilon);
        }
        input = applyActivation(kernels(), own_.convActivation, input);
        return input.to(computeDtype());
    }

    /// From the first layer's output to the features, in fp32.
    at::Tensor finishPiece(at::Tensor hidden, const std::vector<Affine>& convs) const {
        for (size_t i = 1; i < convs.size(); ++i) {
            hidden = convolve(kernels(), hidden, convs[i], config().convLayers[i]);
            hidden = activate(i, std::move(hidden));
        }
        return hidden.to(at::kFloat);
    }

    const speech::Wav2Vec2& own_ = speech::wav2vec2Of(config());
    std::vector<Affine> convs_;
    std::vector<Affine> norms_;
    mutable std::vector<Affine> matrices_;
};

}  // namespace

std::unique_ptr<Block> makeConvEncoder(const BlockSetup& setup) {
    return std::make_unique<ConvEncoder>(setup);
}

}  // namespace wavtune
