#pragma once

#include <span>
#include <string>

#include "core/data/clips/clip.h"

// Each function returns a reason for `wavtune check` and training to skip a clip, or "" if it does not apply.
namespace wavtune::data {

/// CTC needs a frame for each label, and a blank between repeated ones.
std::string whyUnalignable(const Clip& clip, std::span<const int64_t> labels, int64_t frames);

/// A classifier needs one frame.
std::string whyInaudible(const Clip& clip, int64_t frames);

std::string whySilent(const Clip& clip, std::span<const float> samples);

std::string whyUnlabelled(const Clip& clip);

}  // namespace wavtune::data
