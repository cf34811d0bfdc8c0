#pragma once

#include "core/launch/launcher_environment.h"
#include "core/options/command_line.h"

namespace wavtune {

/// Runs `command` in rank 0, with the launcher's other ranks at its service. All end as it does.
void runAsRank(const LaunchedRank& place, std::span<const std::string> words, const CommandLine& line,
               void (*command)(const CommandLine&));

}  // namespace wavtune
