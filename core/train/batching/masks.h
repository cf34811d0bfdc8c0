#pragma once

#include <cstdint>
#include <vector>

#include "core/base/random.h"
#include "core/speech/network/model_config.h"

namespace wavtune::train {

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

/// The transformer layers that LayerDrop skips in an update: the same for every rank and micro-batch.
Mask drawSkippedLayers(const speech::ModelConfig& config, RandomKey key);

}  // namespace wavtune::train
