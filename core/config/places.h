#pragma once

#include <functional>

#include "core/config/option_table.h"

namespace wavtune {

/// Whether the option's values may be paths.
bool namesPlaces(const OptionSpec& spec);

/// The option's value with each place in it changed: each of those that `+` joins, and in NAME=PLACE the
/// latter. A place may also be a hub name or a split. Relative ones start at `base`.
Json withPlacesChanged(const OptionSpec& spec, const Json& value,
                       const std::function<std::string(const std::string&)>& change,
                       const fs::path& base = {});

/// For what is shared. Options hold paths as absolute ones, of which only the last part is told. Hub names
/// stay whole.
std::string publicNameOf(const std::string& places);

}  // namespace wavtune
