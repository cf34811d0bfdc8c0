#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <sndfile.hh>

#include "core/audio/audio.h"

namespace wavtune {

/// An audio file, read as mono at its own rate. Every fault is an InputError that names the file.
class SoundFile {
public:
    explicit SoundFile(const fs::path& path);

    AudioInfo info() const;
    int64_t frames() const { return frames_; }
    void seek(int64_t frame);

    /// The next frames, at most `limit`, valid until the next call. Empty at the end of the file.
    std::span<const float> readMono(int64_t limit);

private:
    bool lengthIsEstimated() const;

    fs::path path_;
    SndfileHandle handle_;
    int64_t frames_ = 0;
    int64_t position_ = 0;
    std::vector<float> block_;
};

}  // namespace wavtune
