#pragma once

#include <string>
#include <vector>

#include "core/base/files.h"

namespace wavtune::data {

struct KnownAudio {
    std::string audio;
    std::string hash;  ///< see contentKeyOf; empty if it was never taken

    static void fields(auto& self, auto visit) {
        visit("audio_filepath", self.audio);
        visit("hash", self.hash);
    }
};

/// Equal for copies of a recording. It reads a few blocks, and is empty if it cannot.
std::string contentKeyOf(const std::string& audio);

struct Located {
    int64_t missing = 0;
    int64_t found = 0;  ///< of those
};

/// Looks in and below `folder` for the recordings that are missing, and tells MovedFiles where they are. One
/// without a hash is known by the end of its path.
Located locateAudio(const std::vector<KnownAudio>& recordings, const fs::path& folder, Reporter& reporter);

}  // namespace wavtune::data
