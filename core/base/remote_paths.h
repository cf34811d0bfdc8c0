#pragma once

#include <optional>

#include "core/base/files.h"

namespace wavtune {

/// Whether `ssh` would take it for a destination, and never for an option, and it is safe as a folder's name.
bool isHostName(std::string_view name);

/// A path on a server. In this program it goes by its mirror: the same path below a folder of the cache,
/// which is also where copies of its files are kept. So a plain fs::path can name a place on any machine.
struct RemotePath {
    std::string host;
    fs::path path;  ///< absolute, or from `~`

    /// From `host:path`, where a relative path starts at the home folder, as with scp.
    static std::optional<RemotePath> parse(const std::string& text);
    /// Empty for a path of this machine.
    static std::optional<RemotePath> behind(const fs::path& mirror);

    /// Whatever `path` is, this lies in the host's folder of the cache.
    fs::path mirror() const;
};

/// A mirror as `host:path`, and any other path as it is.
std::string shownPath(const fs::path& path);

}  // namespace wavtune
