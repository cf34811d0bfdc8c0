#include "core/data/clips/usability.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/format.h"
#include "core/speech/text/vocabulary.h"

namespace wavtune::data {

std::string whyUnalignable(const Clip& clip, std::span<const int64_t> labels, int64_t frames) {
    if (labels.empty()) {
        return fmt::format("the transcript is empty, or only punctuation; write what is said in {}",
                           clip.audio);
    }
    if (const int64_t needed = speech::framesNeeded(labels); needed > frames) {
        return fmt::format(
            "the transcript needs {}, with a blank between repeated letters, and the {:.2f} s of {} give {}; "
            "check that they belong together",
            countOf(needed, "frame"), clip.duration, clip.audio, frames);
    }
    return "";
}

std::string whyInaudible(const Clip& clip, int64_t frames) {
    return frames > 0 ? ""
                      : fmt::format("the {:.3f} s of {} are too short for the model to hear; remove the row",
                                    clip.duration, clip.audio);
}

std::string whySilent(const Clip& clip, std::span<const float> samples) {
    constexpr float kSilentRange = 2.0F / 32768;  // 16-bit dither
    const auto [lowest, highest] = std::ranges::minmax_element(samples);
    if (samples.empty() || *highest - *lowest <= kSilentRange) {
        return fmt::format("{} is silent; record it again or remove the row", clip.audio);
    }
    return "";
}

std::string whyUnlabelled(const Clip& clip) {
    return clip.label.empty() ? fmt::format("{} has no label; give its class, or remove the row", clip.audio)
                              : "";
}

}  // namespace wavtune::data
