#pragma once

#include "core/data/dataset.h"

namespace wavtune {

/// The value of DataSource::split that takes each dataset's validation split, or, if none has one and
/// `mayUseTest`, their test splits. Empty if there are none.
std::optional<std::string> defaultEvaluationSplit(DataSource source, bool mayUseTest, Reporter& reporter);

/// Whether a split of the source, or a file or folder that it reads whole, is named as test data.
bool readsTestData(const DataSource& source);

}  // namespace wavtune
