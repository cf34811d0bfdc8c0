#pragma once

#include <string>
#include <string_view>

#include "core/base/files.h"

namespace wavtune {

/// Whether `text` has the form of a git commit or blob id.
bool isGitHash(std::string_view text);

/// The hub's etag is a large file's SHA-256, and a small one's git blob id. Any other form, as a mirror may
/// send, cannot be checked and passes.
bool matchesEtag(const fs::path& file, const std::string& etag);

}  // namespace wavtune
