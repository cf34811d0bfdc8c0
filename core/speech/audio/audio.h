#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/base/files.h"

class SndfileHandle;

namespace wavtune::speech {

/// The sample rate of the models' input, in hertz.
inline constexpr int kSampleRate = 16000;

/// The most that one call decodes: 1.3 GiB of samples.
inline constexpr double kMaxDecodedSeconds = 6 * 3600;

/// How far past the end of its file a segment may reach, as manifests round their times.
inline constexpr double kSegmentSlackSeconds = 0.25;

struct AudioInfo {
    int sampleRate = 0;
    int channels = 0;
    double seconds = 0;
};

/// Reads only the header. Throws InputError, naming the file, if it is missing, empty or not audio.
AudioInfo probeAudio(const fs::path& path);

/// The seconds that a file of `fileSeconds` holds from `offset` on, for `duration` or to the end.
/// Throws InputError, naming the file, if that part lies outside it.
double segmentSeconds(const fs::path& path, double fileSeconds, double offset,
                      std::optional<double> duration);

/// Mono samples at kSampleRate, from `offset` seconds on, for `duration` seconds or to the end.
/// Throws InputError, naming the file, if it is unreadable, truncated or not finite. Safe in any thread.
std::vector<float> decodeAudio(const fs::path& path, double offset = 0, std::optional<double> duration = {});

/// Writes 16-bit WAV piece by piece. The file is whole after each piece, so a crash loses none of it.
class WavWriter {
public:
    /// Makes the folder if need be. Throws InputError, naming the file, if it cannot be created.
    WavWriter(fs::path path, int sampleRate, int channels = 1);
    ~WavWriter();

    /// Interleaved samples. Throws std::runtime_error, naming the file, if they cannot all be written.
    void append(std::span<const float> samples);

private:
    fs::path path_;
    std::unique_ptr<SndfileHandle> handle_;
    int64_t written_ = 0;
};

}  // namespace wavtune::speech
