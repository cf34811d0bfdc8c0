#include <ATen/ATen.h>

#include "model/kernels/grouped_conv.h"
#include "model/network/stage.h"

namespace wavtune {
namespace {

class Projection : public Stage {
public:
    using Stage::Stage;

    Boundary forward(const Boundary& input, const Pass& pass) const override {
        at::Tensor hidden =
            applyLinear(forProducts(normalise(input[0], featureNorm_)), projection_).to(at::kFloat);
        hidden = applyDropout(hidden, dropoutAt("projection", config().projectionDropout, pass));
        if (pass.timeMask.defined()) {
            hidden = at::where(pass.timeMask, maskEmbedding_, hidden);
        }
        if (pass.featureMask.defined()) {
            hidden = hidden.masked_fill(pass.featureMask, 0);
        }
        hidden = hidden + activate(positionalConv(forProducts(hidden), pass), config().convActivation);
        hidden = normalise(hidden, encoderNorm_);
        return withHidden({}, applyDropout(hidden, dropoutAt("output", config().hiddenDropout, pass)), pass);
    }

private:
    /// One convolution over all clips, set half a kernel of zeros apart so that none sees its neighbour.
    at::Tensor positionalConv(const at::Tensor& hidden, const Pass& pass) const {
        const int64_t gap = config().positionKernel / 2;
        std::vector<int64_t> places;
        for (int64_t start = 0; const int64_t frames : pass.frames) {
            for (int64_t frame = 0; frame < frames; ++frame) {
                places.push_back(start + frame);
            }
            start += frames + gap;
        }
        const at::Tensor index = upload(places, hidden.device());
        const int64_t length = places.back() + config().positionKernel;
        const at::Tensor spaced =
            hidden.new_zeros({length, hidden.size(1)}).index_copy(0, index + gap, hidden);
        const Affine conv =
            castTo(arithmetic().type, {at::_weight_norm(direction_, magnitude_, /*dim=*/2), positionBias_});
        return convolveGroups(asOperand(spaced), conv).index_select(0, index).to(hidden.scalar_type());
    }

    Affine featureNorm_ = affine("feature_projection.layer_norm");
    Affine projection_ = affine("feature_projection.projection");
    at::Tensor maskEmbedding_ = parameter("masked_spec_embed");
    at::Tensor magnitude_ = parameter("encoder.pos_conv_embed.conv.parametrizations.weight.original0");
    at::Tensor direction_ = parameter("encoder.pos_conv_embed.conv.parametrizations.weight.original1");
    at::Tensor positionBias_ = parameter("encoder.pos_conv_embed.conv.bias");
    Affine encoderNorm_ = affine("encoder.layer_norm");
};

}  // namespace

std::unique_ptr<Stage> makeProjection(const StageSetup& setup) {
    return std::make_unique<Projection>(setup);
}

}  // namespace wavtune
