#pragma once

#include <algorithm>
#include <vector>

#include "core/base/files.h"

namespace wavtune {

/// What a folder holds, in order; nothing if there is no such folder.
inline std::vector<fs::path> entriesIn(const fs::path& folder) {
    std::error_code missing;
    std::vector<fs::path> entries(fs::directory_iterator(folder, missing), {});
    std::ranges::sort(entries);
    return entries;
}

}  // namespace wavtune
