#pragma once

#include <string>
#include <vector>

#include "core/data/clips/clip.h"

namespace wavtune::data {

/// Equal for copies of a recording. It reads at most `mostBlocks` blocks of 8 KiB, spread evenly, and is 0 if
/// the recording cannot be read.
uint64_t hashOfRecording(const std::string& audio, int64_t mostBlocks);

/// Of the recordings' bytes and the clips' places in them, but not the paths: a corpus may move. So that a
/// run starts soon, it reads at most 10,000 recordings and 256 MiB, spread evenly over a larger corpus.
std::string audioFingerprintOf(const std::vector<Clip>& clips);

struct SharedSound {
    std::vector<bool> inFirst;  ///< for each clip of that list, whether the other list has its sound
    std::vector<bool> inSecond;
};

/// Two clips share their sound if they are of the same recording, and overlap for more than half of the
/// shorter. Copies and links are the same recording. They are found by their bytes, which are read only where
/// the files' names, or the lengths and texts, are the same. `second` should be the shorter list.
SharedSound findSharedSound(const std::vector<Clip>& first, const std::vector<Clip>& second);

}  // namespace wavtune::data
