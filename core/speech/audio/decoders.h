#pragma once

#include <memory>

#include "core/speech/audio/audio_address.h"

namespace wavtune::speech {

/// The one library that reads a format.
enum class AudioLibrary { Mpg123, Sndfile, Ffmpeg };

/// Goes by the first bytes. FFmpeg gets whatever is not known to the other two.
AudioLibrary libraryFor(ByteSource& bytes, const AudioAddress& address);

/// Telephone formats that only their extension tells.
bool isHeaderlessAudio(const AudioAddress& address);

/// How many bytes from `firstByte` on belong to one Ogg stream; all of them if the file is not Ogg.
int64_t bytesOfOggStream(ByteSource& bytes, int64_t firstByte);

// The decoders are null if the bytes cannot be opened. `bytes` are the part's, and must outlive the result.

/// Shortens the part to the first MP3 in it. With `forSeeking`, it also gets a seek table.
std::unique_ptr<AudioDecoder> openWithMpg123(ByteSource& bytes, AudioPart& part, bool forSeeking);

/// Throws InputError if it is truncated.
std::unique_ptr<AudioDecoder> openWithSndfile(ByteSource& bytes, const AudioAddress& address,
                                              AudioPart& part);

}  // namespace wavtune::speech
