#pragma once

#include <string>
#include <vector>

#include "core/config/option_table.h"

namespace wavtune {

/// The options that `wanted` accepts, for `--help`.
std::string describeOptions(bool (*wanted)(const OptionSpec&));

/// The content of docs/options.md.
std::string optionsAsMarkdown();

/// "--seed [42]"
std::string flagWithDefault(const OptionSpec& spec);
/// With its unit, choices and aliases.
std::string fullHelpOf(const OptionSpec& spec);

}  // namespace wavtune
