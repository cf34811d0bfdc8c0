#pragma once

#include <string>
#include <vector>

#include "core/data/clips/clip.h"

namespace wavtune {

/// Of the recordings' bytes and the clips' places in them, but not the paths: a corpus may move. So that a
/// run starts soon, it reads at most 10,000 recordings and 256 MiB, spread evenly over a larger corpus.
std::string audioFingerprintOf(const std::vector<Clip>& clips);

}  // namespace wavtune
