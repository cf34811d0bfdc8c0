#pragma once

#include "core/commands/cli/command_table.h"

namespace wavtune {

std::string overview();
std::string helpOf(const Command& command);

/// wavtune(1), in roff.
std::string manualPage();

}  // namespace wavtune
