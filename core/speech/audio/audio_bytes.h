#pragma once

#include <memory>

#include "core/speech/audio/audio_address.h"
#include "core/speech/audio/byte_source.h"

namespace wavtune {

/// Throws InputError, naming the address, if there is nothing to read there.
std::unique_ptr<ByteSource> openAudioBytes(const AudioAddress& address);

/// Where the audio starts: after the ID3 tag, if there is one.
int64_t endOfId3Tag(ByteSource& bytes);

}  // namespace wavtune
