#pragma once

#include <mutex>
#include <vector>

#include "core/data/clips/audio_paths.h"
#include "core/data/clips/dataset.h"

namespace wavtune::data {

/// Caches the audio headers of one corpus, by path, size and modification time. A cache that is damaged, of
/// another version or unwritable costs only time.
class HeaderCache {
public:
    /// A smaller cache is not saved, because reading its headers again is about as fast.
    static constexpr size_t kLeastSaved = 1000;

    explicit HeaderCache(const fs::path& corpus);

    /// Calls probeAudio, unless the result is cached. Thread-safe.
    speech::AudioInfo probe(const AudioFile& file);

    void save();

private:
    struct Entry {
        uint64_t key = 0;
        speech::AudioInfo info;
    };

    fs::path file_;
    std::vector<Entry> stored_;  ///< sorted by key
    std::mutex mutex_;
    std::vector<Entry> fresh_;
    std::vector<Entry> recent_;  ///< so that the segments of a recording read its header once
};

/// If a manifest states fewer lengths than this, every header is read anyway.
inline constexpr int64_t kLeastTrustedLengths = 5000;

/// Finds each clip's file and length, and moves the clips that have none to the problems. Lengths come from
/// the headers, or from a large manifest that states them, if a sample of headers agrees with it.
void measureClips(Dataset& dataset, const DataSource& source, Reporter& reporter);

}  // namespace wavtune::data
