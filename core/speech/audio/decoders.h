#pragma once

#include <memory>

#include "core/speech/audio/audio_address.h"
#include "core/speech/audio/audio_decoder.h"

namespace wavtune::speech {

/// Null if mpg123 finds no MP3 frame. `bytes` must outlive the result.
std::unique_ptr<AudioDecoder> openWithMpg123(ByteSource& bytes);

/// Null if it cannot be opened. Throws InputError if it is truncated. `bytes` must outlive the result.
std::unique_ptr<AudioDecoder> openWithSndfile(ByteSource& bytes, const AudioAddress& address);

}  // namespace wavtune::speech
