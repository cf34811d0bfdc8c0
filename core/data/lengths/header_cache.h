#pragma once

#include <mutex>
#include <vector>

#include "core/data/clips/audio_paths.h"

namespace wavtune {

/// What the headers of one corpus's files said, by path, size and modification time. A cache that is damaged,
/// of another version or cannot be written costs only time.
class HeaderCache {
public:
    /// Fewer headers are read about as soon as a cache is.
    static constexpr size_t kLeastSaved = 1000;

    explicit HeaderCache(const fs::path& corpus);

    /// probeAudio, unless the answer is known. Safe in any thread.
    AudioInfo probe(const AudioFile& file);

    void save();

private:
    struct Entry {
        uint64_t key = 0;
        AudioInfo info;
    };

    fs::path file_;
    std::vector<Entry> stored_;  ///< by key
    std::mutex mutex_;
    std::vector<Entry> fresh_;
    std::vector<Entry> recent_;  ///< so that the segments of a recording read its header once
};

}  // namespace wavtune
