#pragma once

#include <vector>

#include "core/base/files.h"

namespace wavtune {

/// Whether `text` is safe in a path or URL: only letters, digits and `-_.`, and no leading dot.
bool isPlainHubName(std::string_view text);

/// Whether a revision or file name is safe as a path in the cache. Git's rules for names keep it inside.
bool staysInHubCache(const std::string& name);

/// Whether `text` has the form owner/name or owner/name@revision, and is not a path.
bool isHubDatasetName(const std::string& text);

/// The paths and hub names that `text` joins with `+`. A `+` in the name of something that exists, from
/// `base`, joins nothing.
std::vector<std::string> splitJoinedPaths(const std::string& text, const fs::path& base = {});

}  // namespace wavtune
