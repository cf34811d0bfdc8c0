#include <ATen/ATen.h>

#include "model/network/heads/heads.h"

namespace wavtune {
namespace {

/// HF mixes the layers, projects each frame and then takes the mean. All three are linear, so the mean can
/// come first.
class Classifier : public Block {
public:
    using Block::Block;

    Boundary forward(const Boundary& input, const MicroBatch& microBatch) const override {
        at::Tensor pooled = microBatch.pooling.mm(normalise(input[kHidden], encoderNorm_));
        if (config().mixesLayers) {
            const at::Tensor states =
                at::cat({input[kPooledStates].narrow(0, 0, config().layers), pooled.unsqueeze(0)});
            pooled = (states * layerWeights_.softmax(0).view({-1, 1, 1})).sum(0);
        }
        const at::Tensor logits =
            applyLinear(kernels(), applyLinear(kernels(), pooled, projector_), classifier_);
        const at::Tensor negativeLogLikelihoods = -logits.log_softmax(1);
        const double smoothing = microBatch.dropoutKey ? config().labelSmoothing : 0;
        const at::Tensor losses =
            (1 - smoothing) * negativeLogLikelihoods.gather(1, microBatch.labels.unsqueeze(1)).squeeze(1) +
            smoothing * negativeLogLikelihoods.mean(1);
        return {losses * microBatch.lossWeights, logits.detach()};
    }

private:
    Affine encoderNorm_ =
        config().headHasFinalNorm() ? finalNorm(config().encoderPrefix() + speech::kEncoderNorm) : Affine();
    at::Tensor layerWeights_ = config().mixesLayers ? parameter(speech::kLayerWeights) : at::Tensor();
    Affine projector_ = affine(speech::kProjector);
    Affine classifier_ = affine(std::string(config().task->headName));
};

}  // namespace

std::unique_ptr<Block> makeClassifier(const BlockSetup& setup) {
    return std::make_unique<Classifier>(setup);
}

}  // namespace wavtune
