#pragma once

#include <string>

#include "core/config/option_table.h"

namespace wavtune {

// Web pages and word processors turn a command's dashes, quotes and spaces into ones that no shell knows.

/// Throws InputError, naming the character, if `word` would be an option but for that.
void requirePlainOption(const std::string& word);

/// Throws InputError, naming the character, if a value of `spec` has such quotes around it or such a sign.
void requirePlainValue(const OptionSpec& spec, const std::string& value);

}  // namespace wavtune
