#include "core/train/batching/clip_loader.h"

#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/data/clips/usability.h"
#include "core/speech/network/architecture.h"

namespace wavtune::train {

ClipLoader::ClipLoader(const std::vector<data::Clip>& clips, const speech::ModelDescription& model,
                       int64_t threads, std::optional<Augmentation> augmentation)
    : clips_(clips),
      model_(model),
      config_(model.config, "the model's config"),
      augmentation_(std::move(augmentation)),
      decoders_(threads) {
    for (size_t id = 0; id < config_.classNames.size(); ++id) {
        classIds_.emplace(config_.classNames[id], id);
    }
}

std::vector<PendingMicroBatch> ClipLoader::request(const MicroBatches& microBatches, RandomKey updateKey,
                                                   const FeatureCache* cache) {
    std::vector<PendingMicroBatch> pending;

    for (const std::vector<int64_t>& microBatch : microBatches) {
        pending.emplace_back();
        for (const int64_t index : microBatch) {
            const RandomKey key = updateKey.named("augmentation").with(index);
            pending.back().push_back(decoders_.start([=, this] { return load(index, key, cache); }));
        }
    }

    return pending;
}

std::vector<int64_t> ClipLoader::labelsOf(const data::Clip& clip) const {
    if (config_.task->target == config::Target::Transcript) {
        return model_.vocabulary.encode(clip.text);
    }
    const auto id = classIds_.find(clip.label);
    return id == classIds_.end() ? std::vector<int64_t>() : std::vector{id->second};
}

LoadedClip ClipLoader::load(int64_t index, RandomKey key, const FeatureCache* cache) const {
    const data::Clip& clip = clips_[index];
    LoadedClip loaded{.index = index, .labels = labelsOf(clip)};
    try {
        loaded.samples = augmentation_ ? augmentation_->decodeCrop(clip, key) : data::decodeClip(clip);
        loaded.silence = data::whySilent(clip, loaded.samples);
        if (augmentation_) {
            const int64_t frames = std::max<int64_t>(1, speech::framesNeeded(loaded.labels));
            augmentation_->vary(loaded.samples, config_.samplesOf(frames), key);
        }
    } catch (const InputError& error) {
        loaded.failure = error.what();
    }
    if (model_.normalisesAudio && config_.takesSamples()) {
        normalizeToZeroMeanUnitVariance(loaded.samples, model_.varianceEpsilon);
    }
    if (cache != nullptr && !(augmentation_ && augmentation_->mayChange(clip))) {
        loaded.cacheName = cache->nameOf(loaded.samples);
        loaded.cached =
            cache->load(loaded.cacheName, config_.architecture->encoderFramesOf(std::ssize(loaded.samples)));
    }
    if (loaded.cached.empty()) {
        loaded.features = config_.architecture->featuresOf(loaded.samples);
    }
    return loaded;
}

void normalizeToZeroMeanUnitVariance(std::span<float> samples, double epsilon) {
    const auto count = static_cast<double>(samples.size());
    const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
    double squares = 0;
    for (const float sample : samples) {
        squares += (sample - mean) * (sample - mean);
    }
    const double scale = 1 / std::sqrt(squares / count + epsilon);
    for (float& sample : samples) {
        sample = static_cast<float>((sample - mean) * scale);
    }
}

}  // namespace wavtune::train
