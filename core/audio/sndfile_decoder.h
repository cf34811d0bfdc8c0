#pragma once

#include <memory>

#include "core/audio/audio_address.h"
#include "core/audio/byte_source.h"
#include "core/audio/decoder.h"

namespace wavtune {

/// Null if libsndfile cannot open it. Throws InputError if it is truncated. `bytes` must outlive the result.
std::unique_ptr<Decoder> openWithSndfile(ByteSource& bytes, const AudioAddress& address);

}  // namespace wavtune
