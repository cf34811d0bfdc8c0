#pragma once

#include <string>
#include <vector>

#include "core/base/reporter.h"
#include "core/data/clip.h"

namespace wavtune {

struct DataSource {
    fs::path path;            ///< a manifest, or a folder in a known layout
    std::string split;        ///< "train", or several as "train+validation"; empty: everything
    std::string audioColumn;  ///< empty: found by its usual names
    std::string textColumn;
};

struct Dataset {
    std::string layout;       ///< "CSV manifest", "LibriSpeech", ...
    std::vector<Clip> clips;  ///< in the source's order; a transcript may be empty
    std::vector<Problem> problems;
    int64_t resampled = 0;  ///< clips that are not at kSampleRate
    int64_t downmixed = 0;  ///< clips with several channels
};

/// Finds the layout, reads the rows, and takes each length from the audio's header. A bad row becomes a
/// Problem; a source that cannot be read at all throws InputError.
Dataset readDataset(const DataSource& source, Reporter& reporter);

/// The splits that a corpus has rows for, under the names that DataSource::split takes.
std::vector<std::string> listSplits(const fs::path& corpus);

}  // namespace wavtune
