#include "core/train/batching/augmentation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <soxr.h>

#include "core/base/error.h"

namespace wavtune::train {
namespace {

/// Resamples, so the pitch changes with the speed.
std::vector<float> atSpeed(const std::vector<float>& samples, double speed) {
    std::vector<float> played(std::llround(static_cast<double>(samples.size()) / speed));
    if (const soxr_error_t error =
            soxr_oneshot(speed, 1, 1, samples.data(), samples.size(), nullptr, played.data(), played.size(),
                         nullptr, nullptr, nullptr, nullptr)) {
        throw std::runtime_error(fmt::format("cannot change a clip's speed: {}", error));
    }
    return played;
}

double energyOf(std::span<const float> samples) {
    return std::inner_product(samples.begin(), samples.end(), samples.begin(), 0.0);
}

}  // namespace

std::vector<double> Augmentation::croppedSeconds(std::vector<double> durations) const {
    for (double& seconds : durations) {
        seconds = std::min(seconds, settings_.cropSeconds);
    }
    return durations;
}

std::vector<double> Augmentation::mostSeconds(std::vector<double> durations) const {
    for (double& seconds : durations) {
        seconds = std::min(seconds, settings_.cropSeconds) / (1 - settings_.speedChange);
    }
    return durations;
}

std::vector<float> Augmentation::decodeCrop(const data::Clip& clip, RandomKey key) const {
    if (clip.duration <= settings_.cropSeconds) {
        return data::decodeClip(clip);
    }
    const double start = Random(key.named("crop")).uniform() * (clip.duration - settings_.cropSeconds);
    return speech::decodeAudio(clip.audio, clip.offset + start, settings_.cropSeconds);
}

void Augmentation::vary(std::vector<float>& samples, int64_t minSamples, RandomKey key) const {
    const double speed =
        1 + settings_.speedChange * static_cast<double>(Random(key.named("speed")).below(3) - 1);
    if (speed != 1 && static_cast<double>(samples.size()) / speed >= static_cast<double>(minSamples)) {
        samples = atSpeed(samples, speed);
    }
    if (Random random(key.named("noise"));
        random.uniform() < settings_.noiseProbability && !samples.empty()) {
        addNoise(samples, random);
    }
}

std::vector<float> Augmentation::drawNoise(size_t count, Random& random) const {
    std::vector<float> noise(count);
    if (noises_.empty()) {
        std::ranges::generate(noise, [&] { return static_cast<float>(standardNormal(random)); });
        return noise;
    }
    const data::Clip& source = noises_[random.below(std::ssize(noises_))];
    const double seconds = std::min(source.duration, static_cast<double>(count) / speech::kSampleRate);
    const std::vector<float> part =
        speech::decodeAudio(source.audio, random.uniform() * (source.duration - seconds), seconds);
    for (size_t i = 0; i < count && !part.empty(); ++i) {
        noise[i] = part[i % part.size()];
    }
    return noise;
}

void Augmentation::addNoise(std::span<float> samples, Random& random) const {
    const double snr = std::lerp(settings_.minSnr, settings_.maxSnr, random.uniform());
    const std::vector<float> noise = drawNoise(samples.size(), random);
    if (const double energy = energyOf(noise); energy > 0) {
        const auto gain = static_cast<float>(std::sqrt(energyOf(samples) / energy) * std::pow(10, -snr / 20));
        std::ranges::transform(samples, noise, samples.begin(),
                               [gain](float own, float added) { return own + gain * added; });
    }
}

std::vector<data::Clip> listNoises(const config::AugmentationSettings& settings) {
    if (settings.minSnr > settings.maxSnr) {
        throw InputError("--noise_min_snr is above --noise_max_snr; swap them");
    }
    if (settings.noiseFile.empty()) {
        return {};
    }
    if (settings.noiseProbability == 0) {
        throw InputError("--noise_file has no effect while --noise_prob is 0; try --noise_prob 0.5");
    }
    const fs::path& place = settings.noiseFile;
    if (!fs::is_directory(place)) {
        return {{.audio = place, .duration = speech::probeAudio(place).seconds}};
    }
    std::vector<data::Clip> noises;
    for (const auto& entry :
         fs::recursive_directory_iterator(place, fs::directory_options::skip_permission_denied)) {
        try {
            if (entry.is_regular_file()) {
                noises.push_back(
                    {.audio = entry.path(), .duration = speech::probeAudio(entry.path()).seconds});
            }
        } catch (const InputError&) {
            continue;  // Collections of noise come with licences and notes.
        }
    }
    if (noises.empty()) {
        throw InputError("--noise_file {} holds no audio; name a recording, or a folder of them",
                         place.string());
    }
    std::ranges::sort(noises, {}, &data::Clip::audio);
    return noises;
}

Mask drawSpans(int64_t length, const speech::MaskSettings& settings, RandomKey key) {
    Mask mask(length);
    if (settings.probability == 0 || length < settings.length) {
        return mask;
    }
    Random random(key);
    const double expected =
        settings.probability * static_cast<double>(length) / static_cast<double>(settings.length);
    const int64_t spans =
        std::min(std::max(static_cast<int64_t>(expected + random.uniform()), settings.minSpans),
                 length / settings.length);
    std::vector<int64_t> starts(length - settings.length + 1);
    std::iota(starts.begin(), starts.end(), 0);
    random.shuffle(starts);
    for (int64_t span = 0; span < spans; ++span) {
        std::fill_n(mask.begin() + starts[span], settings.length, 1);
    }
    return mask;
}

ClipMasks drawClipMasks(const speech::ModelConfig& config, int64_t frames, RandomKey updateKey,
                        int64_t clip) {
    return {drawSpans(frames, config.timeMask, updateKey.named("time").with(clip)),
            drawSpans(config.hiddenSize, config.featureMask, updateKey.named("features").with(clip))};
}

Mask drawHeadMask(int64_t channels, RandomKey updateKey, int64_t clip) {
    return drawSpans(channels, {kHeadMaskShare, 1}, updateKey.named("head").with(clip));
}

Mask drawSkippedLayers(const speech::ModelConfig& config, RandomKey key) {
    Random random(key.named("layerdrop"));
    Mask skipped(config.layers);
    std::ranges::generate(skipped, [&] { return random.uniform() < config.layerDrop; });
    std::fill_n(skipped.begin(), std::min(config.steadyLayers, config.layers), 0);
    if (config.distanceBuckets > 0 && !skipped.empty()) {
        skipped[0] = 0;  // It holds the position bias of all layers.
    }
    return skipped;
}

}  // namespace wavtune::train
