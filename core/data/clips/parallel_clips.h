#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/reporter.h"
#include "core/data/clips/clip.h"

namespace wavtune::data {

/// Calls `inspect` on every clip from several threads, and reports progress as `task`. A clip for which it
/// throws InputError is removed and added to `problems`: as unreadable audio, unless the error is a RowError.
void sortOutClips(std::vector<Clip>& clips, std::vector<Problem>& problems, const std::string& task,
                  Reporter& reporter, const std::function<void(Clip&)>& inspect);

}  // namespace wavtune::data
