#pragma once

#include "core/base/files.h"

// The scores and corrections of a server's run. Review writes them into the run's mirror.
namespace wavtune::commands {

/// Sends the scores and corrections that were made here, and takes in those that were made there.
void shareScores(const fs::path& runFolder, int64_t sizeThere);
/// Sends them if the server is connected. If not, it keeps them where clearing the cache does not lose them.
void secureScores(const fs::path& runFolder) noexcept;

}  // namespace wavtune::commands
