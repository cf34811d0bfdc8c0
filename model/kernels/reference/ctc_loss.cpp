#include <ATen/ATen.h>

#include "model/kernels/reference/reference.h"
#include "model/kernels/upload.h"

namespace wavtune::reference {
namespace {

/// [total frames, classes] to the [longest, clips, classes] that ATen's CTC takes. It never reads past a
/// clip's end, so any frame will do as filler.
at::Tensor sideBySide(const at::Tensor& packed, const Packing& packing) {
    const int64_t clips = std::ssize(packing.frames);
    const int64_t longest = packing.longest();
    std::vector<int64_t> sources(longest * clips);
    for (int64_t clip = 0, start = 0; clip < clips; start += packing.frames[clip++]) {
        for (int64_t frame = 0; frame < longest; ++frame) {
            sources[frame * clips + clip] = start + frame % packing.frames[clip];
        }
    }
    return packed.index_select(0, upload(sources, packed.device())).view({longest, clips, -1});
}

}  // namespace

Differentiable ctcLoss(const CtcLoss& call) {
    return traceWithAutograd({call.logProbs}, [&call](const Tensors& inputs) {
        return at::ctc_loss(sideBySide(inputs[0], call.clips), call.labels, call.clips.frames,
                            call.labelCounts, call.blank, at::Reduction::None);
    });
}

}  // namespace wavtune::reference
