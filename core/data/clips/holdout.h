#pragma once

#include <vector>

#include "core/data/clips/clip.h"

namespace wavtune::data {

struct Holdout {
    std::vector<Clip> clips;
    int64_t speakers = 0;     ///< whole speakers that left the training data; 0 if single clips were drawn
    bool isAsBefore = false;  ///< they are an earlier run's, and a new draw would have given others
};

/// Moves about `share` of the audio out of `clips`: whole speakers if that can come near the share, else
/// single clips. Both parts keep their order, and at least one clip stays. The choice depends on names, texts
/// and lengths alone, so runs with other seeds, or on a moved or reordered corpus, are scored on the same
/// clips. If `clips` has most of those that `earlier` names, those are held out instead.
Holdout holdOut(std::vector<Clip>& clips, double share, const std::vector<std::string>& earlier = {});

/// Short names for clips, from their audio's content and their starts, in sorted order.
std::vector<std::string> contentKeysOf(const std::vector<Clip>& clips);

}  // namespace wavtune::data
