#pragma once

#include "core/speech/audio/byte_source.h"

namespace wavtune {

/// An MP3 states its length only if its first frame, after any ID3 tag, is a Xing or Info frame.
bool mp3StatesItsLength(ByteSource& bytes);

}  // namespace wavtune
