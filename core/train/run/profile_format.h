#pragma once

#include <string>
#include <vector>

#include "core/train/run/events.h"

namespace wavtune {

/// The total seconds of one update.
double secondsOf(const ProfileEvent& profile);

/// "1250.0 ms, 12.5 %"
std::string describeShare(const TimeShare& share, const ProfileEvent& profile);

/// A heading, and a line for each part.
std::vector<std::string> describeProfile(const ProfileEvent& profile);

}  // namespace wavtune
