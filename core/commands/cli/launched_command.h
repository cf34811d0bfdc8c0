#pragma once

#include "core/config/command_line.h"
#include "core/launch/workers/launcher_environment.h"

namespace wavtune::commands {

/// Runs `command` in rank 0, with the launcher's other ranks as its workers. All exit with its status.
void runAsRank(const launch::LaunchedRank& place, std::span<const std::string> words,
               const config::CommandLine& line, void (*command)(const config::CommandLine&));

}  // namespace wavtune::commands
