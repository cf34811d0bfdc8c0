#pragma once

#include <memory>
#include <span>

#include "core/base/files.h"

class SndfileHandle;

namespace wavtune::speech {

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
