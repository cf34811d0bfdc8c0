#pragma once

#include <span>
#include <vector>

#include "core/base/random.h"
#include "core/config/options.h"
#include "core/data/clips/clip.h"

namespace wavtune {

/// How a training clip differs from one time to the next: a classifier's crop, its speed and added noise. All
/// follows from a key, so it is the same on any rank and after a resume.
class Augmentation {
public:
    /// Without `noises`, added noise is white.
    explicit Augmentation(const Options& options, std::vector<Clip> noises = {});

    /// What clips of these seconds last once cropped; and the most, at the lowest speed.
    std::vector<double> croppedSeconds(std::vector<double> durations) const;
    std::vector<double> mostSeconds(std::vector<double> durations) const;

    bool mayChange(const Clip& clip) const {
        return speedChange_ > 0 || noiseChance_ > 0 || clip.duration > cropSeconds_;
    }

    /// Decodes only the crop. Throws as decodeClip does.
    std::vector<float> decodeCrop(const Clip& clip, RandomKey key) const;

    /// A speed that would leave fewer than `fewestSamples` is not used.
    void vary(std::vector<float>& samples, int64_t fewestSamples, RandomKey key) const;

private:
    std::vector<float> drawNoise(size_t count, Random& random) const;
    void addNoise(std::span<float> samples, Random& random) const;

    double cropSeconds_;
    double speedChange_;
    double noiseChance_;
    double lowestSnr_;  ///< dB
    double highestSnr_;
    std::vector<Clip> noises_;
};

/// The recordings at `--noise_file`. Throws InputError if it is set and has none, or would have no effect.
std::vector<Clip> listNoises(const Options& options);

}  // namespace wavtune
