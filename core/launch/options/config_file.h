#pragma once

#include "core/config/options.h"

namespace wavtune::launch {

/// Sets the options that a flat JSON object names. Relative paths start at the file's folder.
void applyConfigFile(const fs::path& file, config::Options& options);

/// Writes the file from which `wavtune train` repeats the run.
void writeConfigFile(const fs::path& file, const config::Options& options);

/// Writes a config that travels: a server's path is as the server spells it, a path near the file is relative
/// to it, and any other in the home folder starts with `~/`. Nothing is resolved, so `auto` stays `auto`, and
/// there is no token.
void exportConfigFile(const fs::path& file, const config::Options& options);

/// The run folder that a config file names. Throws InputError if it names none.
fs::path outputDirOf(const fs::path& file);

}  // namespace wavtune::launch
