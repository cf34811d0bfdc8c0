#pragma once

#include "core/data/clips/dataset.h"
#include "core/data/sources/split_role.h"

namespace wavtune {

/// The value of DataSource::split that takes each dataset's validation or test split. Empty if none has one.
/// A split that the source's own expression takes whole is trained on, and does not count.
std::optional<std::string> defaultSplitFor(SplitRole role, const DataSource& training, Reporter& reporter);

/// Whether a split of the source, or a file or folder that it reads whole, is named as test data.
bool readsTestData(const DataSource& source);

}  // namespace wavtune
