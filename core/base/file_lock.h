#pragma once

#include <string>

#include "core/base/files.h"
#include "core/base/reporter.h"

namespace wavtune {

/// Takes an exclusive flock on `path`, making it and its folders if need be. The lock lasts until the result
/// is closed or the process dies. While another process holds it, says that it waits for `work`, and polls
/// throwIfStopped().
[[nodiscard]] FileDescriptor waitForLock(const fs::path& path, const std::string& work, Reporter& reporter);

}  // namespace wavtune
