#pragma once

#include "core/data/clips/clip.h"
#include "core/speech/network/architecture.h"
#include "core/train/batching/augmentation.h"
#include "tests/support/layers.h"

namespace wavtune::test {

/// What makes tinyConfig that of a classifier of three classes.
inline Json classifierKeys(bool mixesLayers) {
    return {{"architectures", {"ForSequenceClassification"}},
            {"id2label", {{"0", "a"}, {"1", "b"}, {"2", "c"}}},
            {"classifier_proj_size", 9},
            {"use_weighted_layer_sum", mixesLayers}};
}

/// A clip of the tiny corpus for tests/oracle/wav2vec2.py, with the masks that it gets in an update. For a
/// classifier, the clips take the classes in turn.
inline Json describeForOracle(const Clip& clip, int64_t index, const ModelConfig& config,
                              RandomKey updateKey) {
    Json described = {{"audio", clip.audio}, {"labels", Json::array()}};
    for (const char letter : clip.text) {
        described["labels"].push_back(letter == ' ' ? 4 : 5 + std::toupper(letter) - 'A');
    }
    if (config.task->poolsFrames) {
        described["labels"] = {index % config.classes};
    }
    const ClipMasks masks = drawClipMasks(
        config, config.architecture->encoderFramesOf(std::ssize(decodeClip(clip))), updateKey, index);
    if (config.timeMask.probability > 0) {
        described["time_mask"] = masks.time;
    }
    if (config.featureMask.probability > 0) {
        described["feature_mask"] = masks.features;
    }
    return described;
}

}  // namespace wavtune::test
