#pragma once

#include <span>
#include <vector>

#include "core/base/random.h"
#include "core/config/settings.h"
#include "core/data/clips/clip.h"

namespace wavtune {

/// How a training clip differs from one time to the next: a classifier's crop, its speed and added noise. All
/// follows from a key, so it is the same on any rank and after a resume.
class Augmentation {
public:
    /// Without `noises`, added noise is white.
    explicit Augmentation(AugmentationSettings settings, std::vector<Clip> noises = {})
        : settings_(std::move(settings)), noises_(std::move(noises)) {}

    /// The clips' seconds after cropping.
    std::vector<double> croppedSeconds(std::vector<double> durations) const;
    /// The same at the lowest speed, which makes them longest.
    std::vector<double> mostSeconds(std::vector<double> durations) const;

    bool mayChange(const Clip& clip) const {
        return settings_.speedChange > 0 || settings_.noiseProbability > 0 ||
               clip.duration > settings_.cropSeconds;
    }

    /// Decodes only the crop. Throws as decodeClip does.
    std::vector<float> decodeCrop(const Clip& clip, RandomKey key) const;

    /// A speed that would leave fewer than `fewestSamples` is not used.
    void vary(std::vector<float>& samples, int64_t fewestSamples, RandomKey key) const;

private:
    std::vector<float> drawNoise(size_t count, Random& random) const;
    void addNoise(std::span<float> samples, Random& random) const;

    AugmentationSettings settings_;
    std::vector<Clip> noises_;
};

/// The recordings at `--noise_file`. Throws InputError if it is set and has none, or would have no effect.
std::vector<Clip> listNoises(const AugmentationSettings& settings);

}  // namespace wavtune
