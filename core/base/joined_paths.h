#pragma once

#include <vector>

#include "core/base/files.h"

namespace wavtune {

/// The datasets that `text` joins with `+`. A `+` in the name of something that exists, from `base`, joins
/// nothing.
std::vector<std::string> splitJoinedPaths(const std::string& text, const fs::path& base = {});

}  // namespace wavtune
