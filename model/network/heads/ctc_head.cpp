#include <ATen/ATen.h>

#include "model/network/heads/heads.h"

namespace wavtune {
namespace {

/// Always in fp32: its matmuls are small.
class CtcHead : public Block {
public:
    CtcHead(const BlockSetup& setup, int64_t blank) : Block(setup), blank_(blank) {}

    Boundary forward(const Boundary& input, const MicroBatch& microBatch) const override {
        at::Tensor hidden = normalise(input[kHidden], encoderNorm_);
        hidden = applyDropout(kernels(), hasConvs() ? standardised(hidden, microBatch) : hidden,
                              dropoutAt("head", config().finalDropout, microBatch));
        if (microBatch.headMask.defined()) {
            hidden = hidden * microBatch.headMask;
        }
        const at::Tensor logits =
            applyLinear(kernels(), hasConvs() ? convolved(hidden, microBatch) : hidden, classifier_);
        const at::Tensor logProbs = logits.log_softmax(1);
        const at::Tensor losses =
            attachToAutograd(kernels().ctcLoss({logProbs.detach(), microBatch.output, microBatch.labels,
                                                microBatch.labelCounts, blank_}),
                             {logProbs});
        return {losses * microBatch.lossWeights, logits.detach()};
    }

private:
    bool hasConvs() const { return config().convHeadSize > 0; }

    /// Each channel to zero mean and unit variance over its clip, which takes out much of the voice and the
    /// room.
    static at::Tensor standardised(const at::Tensor& hidden, const MicroBatch& microBatch) {
        const at::Tensor spreading = microBatch.pooling.gt(0).t().to(at::kFloat);
        const at::Tensor centred = at::addmm(hidden, spreading, microBatch.pooling.mm(hidden), 1, -1);
        return centred *
               spreading.mm((microBatch.pooling.mm(centred.square()) + speech::kConvHeadEpsilon).rsqrt());
    }

    /// The conv head up to the windows that its last convolution takes.
    at::Tensor convolved(const at::Tensor& hidden, const MicroBatch& microBatch) const {
        const auto activated = [this](const at::Tensor& input, const Affine& layer) {
            return applyActivation(kernels(), speech::Activation::Gelu, applyLinear(kernels(), input, layer));
        };
        const auto windowsOf = [&](const at::Tensor& input) {
            return gatherWindows(input, microBatch.output.frames, {speech::kConvHeadKernel}).flatten(1);
        };
        const at::Tensor narrow = applyDropout(kernels(), activated(hidden, projection_),
                                               dropoutAt("conv", config().finalDropout, microBatch));
        return windowsOf(activated(windowsOf(narrow), conv_));
    }

    int64_t blank_;
    Affine projection_ = hasConvs() ? affine(speech::kConvHeadProjection) : Affine();
    Affine conv_ = hasConvs() ? affine(speech::kConvHeadConv) : Affine();
    Affine encoderNorm_ =
        config().headHasFinalNorm() ? finalNorm(config().encoderPrefix() + speech::kEncoderNorm) : Affine();
    Affine classifier_ = affine(std::string(config().task->headName));
};

}  // namespace

std::unique_ptr<Block> makeCtcHead(const BlockSetup& setup, int64_t blank) {
    return std::make_unique<CtcHead>(setup, blank);
}

}  // namespace wavtune
