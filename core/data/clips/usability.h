#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/base/reporter.h"
#include "core/data/clips/clip.h"

namespace wavtune::data {

// Each function returns a reason for `wavtune check` and training to skip a clip, or "" if it does not apply.

/// CTC needs a frame for each label, and a blank between repeated ones.
std::string whyUnalignable(const Clip& clip, std::span<const int64_t> labels, int64_t frames);

/// A classifier needs one frame.
std::string whyInaudible(const Clip& clip, int64_t frames);

std::string whySilent(const Clip& clip, std::span<const float> samples);

std::string whyUnlabelled(const Clip& clip);

/// Calls `inspect` on every clip from several threads, and reports progress as `task`. A clip for which it
/// throws InputError is removed and added to `problems`: as unreadable audio, unless the error is a RowError.
void sortOutClips(std::vector<Clip>& clips, std::vector<Problem>& problems, const std::string& task,
                  Reporter& reporter, const std::function<void(Clip&)>& inspect);

}  // namespace wavtune::data
