#include <ATen/ATen.h>

#include "model/kernels/attention.h"
#include "model/network/stage.h"

namespace wavtune {
namespace {

/// The residual sums and the norms are in fp32, whatever the products are in.
class TransformerLayer : public Stage {
public:
    using Stage::Stage;

    Boundary forward(const Boundary& input, const Pass& pass) const override {
        at::Tensor hidden = input[0];
        if (config().normFirst) {
            hidden = hidden + attention(normalise(hidden, attentionNorm_), pass);
            return {hidden + feedForward(normalise(hidden, feedForwardNorm_), pass)};
        }
        hidden = normalise(hidden + attention(hidden, pass), attentionNorm_);
        return {normalise(hidden + feedForward(hidden, pass), feedForwardNorm_)};
    }

private:
    at::Tensor attention(const at::Tensor& hidden, const Pass& pass) const {
        const at::Tensor mixed =
            attend(arithmetic().attention, applyLinear(forProducts(hidden), qkv_), pass, config().heads,
                   dropoutAt("weights", config().attentionDropout, pass));
        return applyDropout(applyLinear(mixed, attentionOutput_),
                            dropoutAt("attention", config().hiddenDropout, pass));
    }

    at::Tensor feedForward(const at::Tensor& hidden, const Pass& pass) const {
        const at::Tensor wide =
            applyDropout(activate(applyLinear(forProducts(hidden), expand_), config().activation),
                         dropoutAt("activation", config().activationDropout, pass));
        return applyDropout(applyLinear(wide, contract_), dropoutAt("output", config().hiddenDropout, pass));
    }

    Affine qkv_ = affine("attention.q_proj", /*count=*/3);
    Affine attentionOutput_ = affine("attention.out_proj");
    Affine attentionNorm_ = affine("layer_norm");
    Affine expand_ = affine("feed_forward.intermediate_dense");
    Affine contract_ = affine("feed_forward.output_dense");
    Affine feedForwardNorm_ = affine("final_layer_norm");
};

}  // namespace

std::unique_ptr<Stage> makeTransformerLayer(const StageSetup& setup) {
    return std::make_unique<TransformerLayer>(setup);
}

}  // namespace wavtune
