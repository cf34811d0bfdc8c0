#pragma once

#include "core/data/check/dataset_check.h"

namespace wavtune::data {

/// What training needs of a clip, as a row of a manifest.
Json cleanRowOf(const Clip& clip);

/// With its speaker and other cells too. A path below `folder` is relative, so that the two can move
/// together.
Json wholeRowOf(const Clip& clip, const fs::path& folder);

/// Throws InputError unless the name ends in .csv, .jsonl or .json, in a folder that exists.
void requireCleanManifestName(const fs::path& file);

/// Writes the usable rows, less duplicates, training clips that are evaluated on, and unlikely amounts of
/// text. Each split gets a file of its own, such as clean_train.csv. Refuses to replace a file that exists.
void writeCleanManifests(const CheckReport& report, const fs::path& file, Reporter& reporter);

}  // namespace wavtune::data
