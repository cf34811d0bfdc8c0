#pragma once

#include <vector>

#include "core/data/clips/clip.h"

namespace wavtune {

struct SharedSound {
    std::vector<bool> inFirst;  ///< for each clip of that list, whether the other list has its sound
    std::vector<bool> inSecond;
};

/// Two clips share their sound if they are of the same recording, and overlap for more than half of the
/// shorter. Copies and links are the same recording. They are found by their bytes, which are read only where
/// the files' names, or the lengths and texts, are the same. `second` should be the shorter list.
SharedSound findSharedSound(const std::vector<Clip>& first, const std::vector<Clip>& second);

}  // namespace wavtune
