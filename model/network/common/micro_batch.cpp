#include "model/network/common/micro_batch.h"

#include <ATen/ATen.h>

#include "core/speech/network/architecture.h"
#include "core/speech/wav2vec2/wav2vec2.h"
#include "core/train/batching/augmentation.h"

namespace wavtune {
namespace {

template <class T>
void appendTo(std::vector<T>& whole, const std::vector<T>& part) {
    whole.insert(whole.end(), part.begin(), part.end());
}

/// Uploads `parts` end to end, each filled with zeros to its size. The host copies them once, as a GPU is
/// idle meanwhile.
at::Tensor uploadJoined(const std::vector<std::pair<std::span<const float>, int64_t>>& parts,
                        c10::Device device) {
    int64_t total = 0;
    for (const auto& [values, size] : parts) {
        total += size;
    }
    const at::Tensor staged = stagingBuffer(total, at::kFloat, device);
    auto* next = staged.data_ptr<float>();
    for (const auto& [values, size] : parts) {
        next = std::fill_n(std::ranges::copy(values, next).out, size - std::ssize(values), 0.0F);
    }
    return upload(staged, device);
}

at::Tensor clipOfEachFrame(const Packing& packing) {
    std::vector<int64_t> clips;
    for (size_t i = 0; i < packing.frames.size(); ++i) {
        clips.insert(clips.end(), packing.frames[i], static_cast<int64_t>(i));
    }
    return upload(clips, packing.starts.device());
}

at::Tensor poolingOf(const Packing& packing) {
    const at::Tensor clips = clipOfEachFrame(packing);
    const at::Tensor members =
        at::arange(std::ssize(packing.frames), clips.options()).unsqueeze(1).eq(clips).to(at::kFloat);
    return members.div_(members.sum(1, /*keepdim=*/true));
}

void uploadInput(MicroBatch& microBatch, const std::vector<train::LoadedClip>& clips,
                 const speech::ModelConfig& config) {
    std::vector<std::pair<std::span<const float>, int64_t>> parts;
    for (const train::LoadedClip& clip : clips) {
        microBatch.hops.push_back((std::ssize(clip.samples) + config.hop() - 1) / config.hop());
        config.takesSamples() ? parts.emplace_back(clip.samples, microBatch.hops.back() * config.hop())
                              : parts.emplace_back(clip.features, std::ssize(clip.features));
    }
    if (config.takesSamples()) {
        parts.emplace_back(std::span<const float>(), config.samplesOf(1));
    }
    const at::Tensor joined = uploadJoined(parts, microBatch.starts.device());
    microBatch.input = config.takesSamples() ? joined : joined.view({-1, config.featureSize});
}

void uploadCached(MicroBatch& microBatch, const std::vector<train::LoadedClip>& clips,
                  const speech::ModelConfig& config) {
    std::vector<train::LoadedClip> uncached;
    std::vector<std::pair<std::span<const float>, int64_t>> parts;
    int64_t frames = 0;
    for (size_t i = 0; i < clips.size(); ++i) {
        microBatch.isCached.push_back(!clips[i].cached.empty());
        if (microBatch.isCached.back()) {
            parts.emplace_back(clips[i].cached, std::ssize(clips[i].cached));
            frames += microBatch.frames[i];
        } else {
            uncached.push_back(clips[i]);
        }
    }
    const c10::Device device = microBatch.starts.device();
    microBatch.cached = uploadJoined(parts, device).view({frames, -1});
    // The cached blocks draw nothing, and have no loss.
    microBatch.uncachedClips =
        std::make_shared<MicroBatch>(uncached, config, device, /*meanLoss=*/false, std::nullopt);
}

void drawMasks(MicroBatch& microBatch, const std::vector<train::LoadedClip>& clips,
               const speech::ModelConfig& config, RandomKey updateKey) {
    train::Mask time;
    train::Mask features;
    for (size_t i = 0; i < clips.size(); ++i) {
        const train::ClipMasks masks =
            train::drawClipMasks(config, microBatch.frames[i], updateKey, clips[i].index);
        appendTo(time, masks.time);
        appendTo(features, masks.features);
    }
    const c10::Device device = microBatch.starts.device();
    if (config.timeMask.probability > 0) {
        microBatch.timeMask = upload(time, device).to(at::kBool).unsqueeze(1);
    }
    if (config.featureMask.probability > 0) {
        const at::Tensor byClip = upload(features, device).to(at::kBool).view({-1, config.hiddenSize});
        microBatch.featureMask = byClip.index_select(0, clipOfEachFrame(microBatch));
    }
}

at::Tensor headMaskOf(const MicroBatch& microBatch, const std::vector<train::LoadedClip>& clips,
                      int64_t channels, RandomKey updateKey) {
    train::Mask masked;
    for (const train::LoadedClip& clip : clips) {
        appendTo(masked, train::drawHeadMask(channels, updateKey, clip.index));
    }
    // What is left is scaled up as dropout does it, so that the head sees the same sums without the mask.
    const at::Tensor kept =
        upload(masked, microBatch.starts.device()).eq(0).to(at::kFloat) / (1 - train::kHeadMaskShare);
    return kept.view({-1, channels}).index_select(0, clipOfEachFrame(microBatch.output));
}

}  // namespace

MicroBatch::MicroBatch(const std::vector<train::LoadedClip>& clips, const speech::ModelConfig& config,
                       c10::Device device, bool meanLoss, std::optional<RandomKey> updateKey) {
    if (clips.empty()) {
        return;
    }
    std::vector<int64_t> allLabels;
    std::vector<float> weights;
    for (const train::LoadedClip& clip : clips) {
        // On a GPU a bad id would be a device-side assert, which names nothing and ends the process.
        TORCH_CHECK(
            std::ranges::all_of(clip.labels, [&](int64_t id) { return id >= 0 && id < config.classes; }),
            "clip ", clip.index, " has a label outside the head's ", config.classes, " classes");
        samples.push_back(std::ssize(clip.samples));
        frames.push_back(config.architecture->encoderFramesOf(samples.back()));
        output.frames.push_back(config.framesOf(samples.back()));
        labelCounts.push_back(std::ssize(clip.labels));
        weights.push_back(clip.weight /
                          (meanLoss ? std::max(1.0F, static_cast<float>(clip.labels.size())) : 1));
        appendTo(allLabels,
                 config.task->poolsFrames && clip.labels.empty() ? std::vector<int64_t>{0} : clip.labels);
    }
    starts = startsOf(frames, device);
    output.starts = output.frames == frames ? starts : startsOf(output.frames, device);
    const bool hasCached = std::ranges::any_of(clips, [](const auto& clip) { return !clip.cached.empty(); });
    hasCached ? uploadCached(*this, clips, config) : uploadInput(*this, clips, config);
    labels = upload(allLabels, device);
    lossWeights = upload(weights, device);
    if (config.task->poolsFrames || config.convHeadSize > 0) {
        pooling = poolingOf(output);
    }
    if (config.distanceBuckets > 0) {
        distanceBuckets = upload(speech::bucketsOfDistances(longest(), config), device);
    }
    if (updateKey) {
        drawMasks(*this, clips, config, *updateKey);
        if (config.convHeadSize > 0 && clips.front().isNoisy) {
            headMask = headMaskOf(*this, clips, config.hiddenSize, *updateKey);
        }
        // A clip is in only one micro-batch of an update, so no two micro-batches on any rank share this key.
        dropoutKey = updateKey->named("dropout").with(clips.front().index);
    }
}

at::Tensor MicroBatch::withCached(const at::Tensor& computed) const {
    if (!cached.defined() || !computed.defined()) {
        return firstDefined({cached, computed});
    }
    Tensors pieces;
    std::array<int64_t, 2> taken = {0, 0};
    for (size_t i = 0; i < frames.size(); ++i) {
        int64_t& start = taken.at(isCached[i] ? 1 : 0);
        pieces.push_back(
            (isCached[i] ? cached : computed).narrow(0, std::exchange(start, start + frames[i]), frames[i]));
    }
    return at::cat(pieces);
}

}  // namespace wavtune
