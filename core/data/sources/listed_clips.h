#pragma once

#include "core/data/dataset.h"

namespace wavtune {

/// The rows that the source's splits and slices take from its datasets, as Layout::read gives them: no audio
/// is opened. A clip that several splits list comes once. Throws InputError if there are no rows.
Dataset listClips(const DataSource& source, Reporter& reporter);

}  // namespace wavtune
