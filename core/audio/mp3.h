#pragma once

#include "core/base/files.h"

namespace wavtune {

/// An MP3 states its length only if its first frame, after any ID3 tag, is a Xing or Info frame.
bool mp3StatesItsLength(const fs::path& path);

}  // namespace wavtune
