#pragma once

#include "core/batching/masks.h"
#include "core/data/clip.h"

namespace wavtune::test {

/// A clip of the tiny corpus for tests/oracle/wav2vec2.py, with the masks that it gets in an update.
inline Json describeForOracle(const Clip& clip, int64_t index, const ModelConfig& config,
                              RandomKey updateKey) {
    Json described = {{"audio", clip.audio}, {"labels", Json::array()}};
    for (const char letter : clip.text) {
        described["labels"].push_back(letter == ' ' ? 4 : 5 + std::toupper(letter) - 'A');
    }
    const ClipMasks masks =
        drawClipMasks(config, config.framesOf(std::ssize(decodeClip(clip))), updateKey, index);
    if (config.timeMask.probability > 0) {
        described["time_mask"] = masks.time;
    }
    if (config.featureMask.probability > 0) {
        described["feature_mask"] = masks.features;
    }
    return described;
}

}  // namespace wavtune::test
