#pragma once

#include <functional>

#include "core/config/option_table.h"

namespace wavtune::config {

/// Whether the option's values may be paths.
bool namesPlaces(const OptionSpec& spec);

/// The option's value with each place in it changed: each of those that `+` joins, and in NAME=PLACE the
/// latter. A place may also be a hub name or a split. Relative ones start at `base`.
Json withPlacesChanged(const OptionSpec& spec, const Json& value,
                       const std::function<std::string(const std::string&)>& change,
                       const fs::path& base = {});

/// Whether saved options are those of `wavtune transcribe`.
inline bool transcribes(const Json& savedOptions) {
    return savedOptions.is_object() && !savedOptions.value("recordings", Json()).empty();
}

/// The model that a run only evaluated, from its saved options; empty if the run trained.
std::optional<std::string> modelEvaluatedBy(const Json& savedOptions);

/// The text for reports and model cards, which get shared: a path is cut to its last part, and a hub name
/// stays whole.
std::string publicNameOf(const std::string& places);

}  // namespace wavtune::config
