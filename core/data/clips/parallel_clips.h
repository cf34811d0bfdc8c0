#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/reporter.h"
#include "core/data/clips/clip.h"

namespace wavtune {

/// Calls `inspect` on every clip from several threads, with progress as `task`, until done or stopped.
/// Clips for which it throws InputError are removed, and join `problems` with that reason: as
/// unreadable audio, unless it is a RowError.
void sortOutClips(std::vector<Clip>& clips, std::vector<Problem>& problems, const std::string& task,
                  Reporter& reporter, const std::function<void(Clip&)>& inspect);

}  // namespace wavtune
