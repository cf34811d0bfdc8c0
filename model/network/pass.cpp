#include "model/network/pass.h"

#include <ATen/ATen.h>

#include "core/batching/masks.h"

namespace wavtune {
namespace {

template <class T>
void appendTo(std::vector<T>& whole, const std::vector<T>& part) {
    whole.insert(whole.end(), part.begin(), part.end());
}

void drawMasks(Pass& pass, const std::vector<LoadedClip>& clips, const ModelConfig& config,
               RandomKey updateKey) {
    Mask time;
    Mask features;
    std::vector<int64_t> clipOfFrame;
    for (size_t i = 0; i < clips.size(); ++i) {
        const ClipMasks masks = drawClipMasks(config, pass.frames[i], updateKey, clips[i].index);
        appendTo(time, masks.time);
        appendTo(features, masks.features);
        clipOfFrame.insert(clipOfFrame.end(), pass.frames[i], static_cast<int64_t>(i));
    }
    const c10::Device device = pass.audio.device();
    if (config.timeMask.probability > 0) {
        pass.timeMask = upload(time, device).to(at::kBool).unsqueeze(1);
    }
    if (config.featureMask.probability > 0) {
        const at::Tensor byClip = upload(features, device).to(at::kBool).view({-1, config.width});
        pass.featureMask = byClip.index_select(0, upload(clipOfFrame, device));
    }
}

}  // namespace

Pass::Pass(const std::vector<LoadedClip>& clips, const ModelConfig& config, c10::Device device, bool meanLoss,
           std::optional<RandomKey> updateKey) {
    if (clips.empty()) {
        return;
    }
    std::vector<float> allSamples;
    std::vector<int64_t> allLabels;
    std::vector<float> weights;
    for (const LoadedClip& clip : clips) {
        // On a GPU a bad id would be a device-side assert, which names nothing and ends the process.
        TORCH_CHECK(
            std::ranges::all_of(clip.labels, [&](int64_t id) { return id >= 0 && id < config.classes; }),
            "clip ", clip.index, " has a label outside the head's ", config.classes, " classes");
        samples.push_back(std::ssize(clip.samples));
        frames.push_back(config.framesOf(samples.back()));
        labelCounts.push_back(std::ssize(clip.labels));
        weights.push_back(meanLoss ? 1 / std::max(1.0F, static_cast<float>(clip.labels.size())) : 1);
        appendTo(allSamples, clip.samples);
        appendTo(allLabels, clip.labels);
    }
    starts = startsOf(frames, device);
    audio = upload(allSamples, device);
    labels = upload(allLabels, device);
    lossWeights = upload(weights, device);
    if (updateKey) {
        drawMasks(*this, clips, config, *updateKey);
        // A clip is in only one pass of an update, so no two passes on any rank share this key.
        dropoutKey = updateKey->named("dropout").with(clips.front().index);
    }
}

}  // namespace wavtune
