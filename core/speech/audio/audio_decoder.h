#pragma once

#include <cstdint>
#include <span>

namespace wavtune::speech {

/// One library's reading of one recording. A frame is a sample of each channel.
class AudioDecoder {
public:
    struct Format {
        int sampleRate = 0;
        int channels = 0;
        int64_t frames = 0;
    };

    virtual ~AudioDecoder() = default;

    virtual Format format() const = 0;
    virtual bool seek(int64_t frame) = 0;

    /// How many whole frames it filled: fewer where the audio ends or is damaged.
    virtual int64_t read(std::span<float> interleaved) = 0;

    /// Whether the recording is whole if it ends there, as some formats only estimate their length.
    virtual bool mayEndAt(int64_t frame) const = 0;
};

}  // namespace wavtune::speech
