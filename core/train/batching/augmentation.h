#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/random.h"
#include "core/config/settings.h"
#include "core/data/clips/clip.h"
#include "core/speech/network/model_config.h"

namespace wavtune::train {

/// Augments a training clip with a random crop (for classifiers), speed perturbation and added noise. All
/// draws come from a RandomKey, so the result is the same on any rank and after a resume.
class Augmentation {
public:
    /// Without `noises`, added noise is white.
    explicit Augmentation(config::AugmentationSettings settings, std::vector<data::Clip> noises = {})
        : settings_(std::move(settings)), noises_(std::move(noises)) {}

    /// The clips' seconds after cropping.
    std::vector<double> croppedSeconds(std::vector<double> durations) const;
    /// The clips' seconds after cropping and at the lowest speed, which is the longest that they can be.
    std::vector<double> mostSeconds(std::vector<double> durations) const;

    bool mayChange(const data::Clip& clip) const {
        return settings_.speedChange > 0 || settings_.noiseProbability > 0 ||
               clip.duration > settings_.cropSeconds;
    }

    /// Decodes only the crop. Throws as decodeClip does.
    std::vector<float> decodeCrop(const data::Clip& clip, RandomKey key) const;

    /// Applies speed perturbation and noise. The speed stays unchanged if it would leave under `minSamples`.
    void vary(std::vector<float>& samples, int64_t minSamples, RandomKey key) const;

private:
    std::vector<float> drawNoise(size_t count, Random& random) const;
    void addNoise(std::span<float> samples, Random& random) const;

    config::AugmentationSettings settings_;
    std::vector<data::Clip> noises_;
};

/// The recordings at `--noise_file`. Throws InputError if it is set and has none, or would have no effect.
std::vector<data::Clip> listNoises(const config::AugmentationSettings& settings);

/// One byte per position: 1 where it is masked.
using Mask = std::vector<uint8_t>;

/// SpecAugment's spans along an axis of `length` positions, counted as HF counts them. An axis shorter than a
/// span stays unmasked.
Mask drawSpans(int64_t length, const speech::MaskSettings& settings, RandomKey key);

struct ClipMasks {
    Mask time;
    Mask features;
};

/// The masks depend only on the update and the clip's index, not on the rank or micro-batch that gets the
/// clip.
ClipMasks drawClipMasks(const speech::ModelConfig& config, int64_t frames, RandomKey updateKey, int64_t clip);

/// The noise of self-training for a conv head: a share of its input channels, for the whole clip. SpecAugment
/// cannot serve, since the frozen layers run only once, and masks in time teach the head to drop letters.
inline constexpr double kHeadMaskShare = 0.3;
Mask drawHeadMask(int64_t channels, RandomKey updateKey, int64_t clip);

/// The transformer layers that LayerDrop skips in an update: the same for every rank and micro-batch.
Mask drawSkippedLayers(const speech::ModelConfig& config, RandomKey key);

}  // namespace wavtune::train
