#pragma once

#include <string>

namespace wavtune::commands {

/// Scripts that complete commands, each one's options, their choices, and otherwise files.
std::string bashCompletion();
std::string zshCompletion();

}  // namespace wavtune::commands
