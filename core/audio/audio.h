#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/files.h"

namespace wavtune {

/// What the models hear, in hertz.
inline constexpr int kSampleRate = 16000;

struct AudioInfo {
    int sampleRate = 0;
    int channels = 0;
    double seconds = 0;
};

/// Reads only the header. Throws InputError, naming the file, if it is missing, empty or not audio.
AudioInfo probeAudio(const fs::path& path);

/// Mono samples at kSampleRate, from `offset` seconds on, for `duration` seconds or to the end.
/// Throws InputError, naming the file, if it is unreadable, truncated or not finite. Safe in any thread.
std::vector<float> decodeAudio(const fs::path& path, double offset = 0, std::optional<double> duration = {});

}  // namespace wavtune
