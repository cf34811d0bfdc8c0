#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/base/reporter.h"

namespace wavtune::eval {

struct Recording {
    fs::path file;  ///< as it was named, or found; an address if one channel is taken
    fs::path name;  ///< unique and relative, with no extension; names its output files
    double seconds = 0;
    std::string hash;         ///< see contentKeyOf
    std::string segmentedIn;  ///< see TimedTranscript
    std::string id;           ///< in an archive

    bool operator==(const Recording&) const = default;

    static void fields(auto& self, auto visit) {
        visit("audio_filepath", self.file);
        visit("name", self.name);
        visit("duration", self.seconds);
        visit("hash", self.hash);
        visit("segmented_in", self.segmentedIn);
        visit("id", self.id);
    }
};

struct FoundRecordings {
    std::vector<Recording> recordings;
    int64_t unreadable = 0;  ///< files in the folders that were left out, each with a warning
    bool hasFolders = false;
};

/// The files, in the order given, with each folder replaced by the audio in and below it, by name. Throws
/// InputError for a named file that is not audio, and for a folder with none.
FoundRecordings findRecordings(const std::vector<std::string>& paths, std::optional<int64_t> channel,
                               Reporter& reporter);

/// Where a name is `taken` or occurs twice, it gains its file's extension or folders, so that it can be
/// traced.
void nameDistinctly(const std::vector<Recording*>& recordings, std::set<fs::path> taken);

}  // namespace wavtune::eval
