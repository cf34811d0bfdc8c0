#include "core/train/batching/masks.h"

#include <algorithm>
#include <numeric>

namespace wavtune::train {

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

Mask drawSkippedLayers(const speech::ModelConfig& config, RandomKey key) {
    Random random(key.named("layerdrop"));
    Mask skipped(config.layers);
    std::ranges::generate(skipped, [&] { return random.uniform() < config.layerDrop; });
    if (config.distanceBuckets > 0 && !skipped.empty()) {
        skipped[0] = 0;  // It holds the position bias of all layers.
    }
    return skipped;
}

}  // namespace wavtune::train
