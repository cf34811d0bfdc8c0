#pragma once

#include "core/options/options.h"

namespace wavtune {

/// Sets the options that a flat JSON object names. Relative paths start at the file's folder.
void applyConfigFile(const fs::path& file, Options& options);

/// Writes the file from which `wavtune train` repeats the run.
void writeConfigFile(const fs::path& file, const Options& options);

/// The run folder that a config file names. Throws InputError if it names none.
fs::path outputDirOf(const fs::path& file);

}  // namespace wavtune
