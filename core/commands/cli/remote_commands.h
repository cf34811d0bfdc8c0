#pragma once

#include "core/commands/cli/command_table.h"
#include "core/commands/ssh/host.h"

namespace wavtune::commands {

/// Runs `wavtune` there, and returns its standard output. Throws what it failed with, once that output is
/// printed.
std::string runOnHost(const Host& host, const std::vector<std::string>& words);

/// Does what `host:path` in a command line asks for. A command whose run or output is on a server runs there,
/// and then the result is empty. Otherwise it is the line to run here, with a server's model fetched.
std::optional<config::CommandLine> runWhereItsRunIs(const Command& command, const config::CommandLine& given);

}  // namespace wavtune::commands
