#pragma once

#include "core/base/hub_names.h"
#include "core/data/clips/dataset.h"

namespace wavtune {

/// A source for each dataset that `source` joins. Its configuration and its split are for all of them, or are
/// lists with commas and an entry for each. A dataset whose entry among the splits is empty is left out.
std::vector<DataSource> datasetsOf(const DataSource& source);

}  // namespace wavtune
