#pragma once

#include <string>
#include <vector>

#include "core/data/clips/clip.h"

namespace wavtune {

/// Equal for copies of a recording. It reads at most `mostBlocks` blocks of 8 KiB, spread evenly, and is 0 if
/// the recording cannot be read.
uint64_t hashOfRecording(const std::string& audio, int64_t mostBlocks);

/// Of the recordings' bytes and the clips' places in them, but not the paths: a corpus may move. So that a
/// run starts soon, it reads at most 10,000 recordings and 256 MiB, spread evenly over a larger corpus.
std::string audioFingerprintOf(const std::vector<Clip>& clips);

}  // namespace wavtune
