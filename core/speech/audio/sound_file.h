#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/speech/audio/audio.h"
#include "core/speech/audio/audio_decoder.h"

namespace wavtune::speech {

/// The recording at a path or address, read as mono at its own rate. Every fault is an InputError that names
/// it.
class SoundFile {
public:
    explicit SoundFile(const fs::path& path);

    AudioInfo info() const;
    int64_t frames() const { return format_.frames; }
    void seek(int64_t frame);

    /// The next frames, at most `limit`, valid until the next call. Empty at the end of the file.
    std::span<const float> readMono(int64_t limit);

private:
    std::string name_;
    std::unique_ptr<ByteSource> bytes_;
    std::unique_ptr<AudioDecoder> decoder_;
    AudioDecoder::Format format_;
    std::optional<int64_t> onlyChannel_;  ///< from 0
    int64_t position_ = 0;
    std::vector<float> block_;
};

}  // namespace wavtune::speech
