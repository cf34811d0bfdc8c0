#pragma once

#include <map>

#include "core/base/files.h"
#include "tests/support/layers.h"

namespace wavtune::test {

/// Each file's content, by its path.
using Snapshot = std::map<fs::path, std::string>;

inline Snapshot snapshotOf(const fs::path& folder) {
    Snapshot files;
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
        if (entry.is_regular_file()) {
            files[entry] = readFile(entry, 64 * kMiB);
        }
    }
    return files;
}

/// Names the files that are gone or have changed; empty if there are none.
inline std::string lossesFrom(const Snapshot& files) {
    std::string lost;
    for (const auto& [path, content] : files) {
        if (!fs::is_regular_file(path) || readFile(path, 64 * kMiB) != content) {
            lost += path.string() + " is lost. ";
        }
    }
    return lost;
}

}  // namespace wavtune::test
