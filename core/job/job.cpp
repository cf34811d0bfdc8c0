#include "core/job/job.h"

#include <cmath>

#include <fmt/core.h>

namespace wavtune {

std::string fingerprintOf(const std::vector<Clip>& clips, const Vocabulary& vocabulary) {
    RandomKey hash = RandomKey().with(vocabulary.size());
    for (const Clip& clip : clips) {
        hash = hash.named(clip.text.c_str()).with(std::llround(clip.duration * kSampleRate));
    }
    return fmt::format("{:016x}", hash.bits());
}

std::vector<double> durationsOf(const std::vector<Clip>& clips) {
    std::vector<double> durations(clips.size());
    std::ranges::transform(clips, durations.begin(), &Clip::duration);
    return durations;
}

}  // namespace wavtune
