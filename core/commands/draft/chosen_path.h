#pragma once

#include "core/config/options.h"

namespace wavtune::commands {

enum class PathKind { Run, Config, Model, Audio, Archive, Data };

/// What a person most likely means by a path. Whatever is nothing else is taken for data, whose reader then
/// names any fault. Throws InputError if there is no such path.
PathKind kindOfPath(const fs::path& path);

/// The options that train on a manifest or folder in place of any other data, by its own splits if
/// it has some.
Json optionsToTrainOn(const fs::path& data);

Json optionsToTrainOnHub(const std::string& name, const std::string& config);

/// The changes that join `data` to the training data of `options`.
Json optionsToAlsoTrainOn(const fs::path& data, const config::Options& options);

}  // namespace wavtune::commands
