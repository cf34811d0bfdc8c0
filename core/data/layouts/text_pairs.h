#pragma once

#include <map>

#include "core/base/files.h"

namespace wavtune::data {

inline constexpr int kMaxRecordingDepth = 3;

struct Pairing {
    struct Recording {
        fs::path audio;
        /// By kind: the suffix, such as `mb`, after the folder's name if it is another one, as in `gr/words`.
        std::map<std::string, fs::path> texts;
        std::string audioFolder;  ///< the part of its path that those texts lack, such as `wav`
    };

    std::vector<Recording> recordings;      ///< by folder and name
    std::map<std::string, int64_t> counts;  ///< of each kind's files
};

/// Pairs the recordings below `root` with the files that have their names, beside them or in a folder whose
/// path differs in one name. It opens no file.
Pairing pairByName(const fs::path& root);

}  // namespace wavtune::data
