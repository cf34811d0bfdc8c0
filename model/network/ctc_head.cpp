#include <ATen/ATen.h>

#include "model/network/stage.h"

namespace wavtune {
namespace {

/// Always in fp32: its one product is small.
class CtcHead : public Stage {
public:
    CtcHead(const StageSetup& setup, int64_t blank) : Stage(setup), blank_(blank) {}

    Boundary forward(const Boundary& input, const Pass& pass) const override {
        const at::Tensor hidden = normalise(input[kHidden], encoderNorm_);
        const at::Tensor logits =
            applyLinear(applyDropout(hidden, dropoutAt("head", config().finalDropout, pass)), classifier_);
        const at::Tensor losses = at::ctc_loss(sideBySide(logits.log_softmax(1), pass), pass.labels,
                                               pass.frames, pass.labelCounts, blank_, at::Reduction::None);
        return {losses * pass.lossWeights, logits.detach()};
    }

private:
    /// [total frames, classes] to the [longest, clips, classes] that ATen's CTC takes. It never reads past a
    /// clip's end, so any frame will do as filler.
    static at::Tensor sideBySide(const at::Tensor& packed, const Pass& pass) {
        const int64_t clips = std::ssize(pass.frames);
        const int64_t longest = std::ranges::max(pass.frames);
        std::vector<int64_t> sources(longest * clips);
        for (int64_t clip = 0, start = 0; clip < clips; start += pass.frames[clip++]) {
            for (int64_t frame = 0; frame < longest; ++frame) {
                sources[frame * clips + clip] = start + frame % pass.frames[clip];
            }
        }
        return packed.index_select(0, upload(sources, packed.device())).view({longest, clips, -1});
    }

    int64_t blank_;
    Affine encoderNorm_ = affine(config().encoderPrefix() + "encoder.layer_norm");
    Affine classifier_ = affine("lm_head");
};

}  // namespace

std::unique_ptr<Stage> makeCtcHead(const StageSetup& setup, int64_t blank) {
    return std::make_unique<CtcHead>(setup, blank);
}

}  // namespace wavtune
