#pragma once

#include <memory>

#include "core/speech/audio/audio.h"
#include "core/speech/audio/audio_address.h"
#include "core/speech/audio/decoders.h"

namespace wavtune::speech {

/// The recording at a path or address, read as mono, part by part. Every fault is an InputError that names
/// it.
class SoundFile {
public:
    /// With `forSeeking`, a large file is indexed, and the process remembers the index.
    explicit SoundFile(const fs::path& path, bool forSeeking = false);

    AudioInfo info() const;
    const std::vector<AudioPart>& parts() const { return *parts_; }

    void seek(size_t part, int64_t frame);

    /// The part's next frames, at most `limit`, valid until the next call. Empty at its end.
    std::span<const float> readMono(int64_t limit);

private:
    std::vector<AudioPart> findParts(bool forSeeking);
    /// False if the part holds no audio.
    bool open(AudioPart& part, bool forSeeking);
    void mixDown(int64_t frames, int channels);

    std::string name_;
    AudioAddress address_;
    std::unique_ptr<ByteSource> bytes_;
    AudioLibrary library_;
    std::shared_ptr<const std::vector<AudioPart>> parts_;

    std::unique_ptr<ByteSource> partBytes_;
    std::unique_ptr<AudioDecoder> decoder_;
    size_t part_ = 0;
    int64_t position_ = 0;
    std::vector<float> block_;
    // For each channel, over all that has been read: the sums of its squares, and of its products with the
    // first.
    std::vector<double> energies_;
    std::vector<double> products_;
};

}  // namespace wavtune::speech
