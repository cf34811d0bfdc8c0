#pragma once

#include <string>

namespace wavtune {

/// Scripts that complete commands, each one's options, their choices, and otherwise files.
std::string bashCompletion();
std::string zshCompletion();

}  // namespace wavtune
