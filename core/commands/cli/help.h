#pragma once

#include <string>
#include <vector>

#include "core/commands/cli/command_table.h"
#include "core/config/option_table.h"

namespace wavtune::commands {

/// The options that the command takes, for `--help`.
std::string describeOptions(const Command& command);

/// The content of docs/options.md.
std::string optionsAsMarkdown();

/// "--seed [42]"
std::string flagWithDefault(const config::OptionSpec& spec);
/// With its unit, choices and aliases.
std::string fullHelpOf(const config::OptionSpec& spec);

std::string overview();
std::string helpOf(const Command& command);

/// wavtune(1), in roff.
std::string manualPage();

/// Scripts that complete commands, each one's options, their choices, and otherwise files.
std::string bashCompletion();
std::string zshCompletion();

}  // namespace wavtune::commands
