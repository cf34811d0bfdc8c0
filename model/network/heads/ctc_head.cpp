#include <ATen/ATen.h>

#include "model/network/heads/heads.h"

namespace wavtune {
namespace {

/// Always in fp32: its one matmul is small.
class CtcHead : public Block {
public:
    CtcHead(const BlockSetup& setup, int64_t blank) : Block(setup), blank_(blank) {}

    Boundary forward(const Boundary& input, const MicroBatch& microBatch) const override {
        const at::Tensor hidden = normalise(input[kHidden], encoderNorm_);
        const Dropout dropout = dropoutAt("head", config().finalDropout, microBatch);
        const at::Tensor logits =
            applyLinear(kernels(), applyDropout(kernels(), hidden, dropout), classifier_);
        const at::Tensor logProbs = logits.log_softmax(1);
        const at::Tensor losses =
            attachToAutograd(kernels().ctcLoss({logProbs.detach(), microBatch, microBatch.labels,
                                                microBatch.labelCounts, blank_}),
                             {logProbs});
        return {losses * microBatch.lossWeights, logits.detach()};
    }

private:
    int64_t blank_;
    Affine encoderNorm_ =
        config().headHasFinalNorm() ? finalNorm(config().encoderPrefix() + speech::kEncoderNorm) : Affine();
    Affine classifier_ = affine(std::string(config().task->headName));
};

}  // namespace

std::unique_ptr<Block> makeCtcHead(const BlockSetup& setup, int64_t blank) {
    return std::make_unique<CtcHead>(setup, blank);
}

}  // namespace wavtune
