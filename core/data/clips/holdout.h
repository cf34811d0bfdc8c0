#pragma once

#include <vector>

#include "core/data/clips/clip.h"

namespace wavtune::data {

struct Holdout {
    std::vector<Clip> clips;
    int64_t speakers = 0;  ///< whole speakers that left the training data; 0 if single clips were drawn
};

/// Moves about `share` of the audio out of `clips`: whole speakers if that can come near the share, else
/// single clips. Both parts keep their order, and at least one clip stays. The choice depends on names, texts
/// and lengths alone, so runs with other seeds, or on a moved or reordered corpus, are scored on the same
/// clips.
Holdout holdOut(std::vector<Clip>& clips, double share);

}  // namespace wavtune::data
