#pragma once

#include "core/data/clips/dataset.h"

namespace wavtune::data {

/// The rows that the source's splits and slices take from its datasets, as Layout::read gives them: no audio
/// is opened. A clip that several splits list comes once. Throws InputError if there are no rows.
Dataset listClips(const DataSource& source, Reporter& reporter);

/// Finds the layout, reads the rows, and finds each clip's file and length. A bad row becomes a
/// Problem; a source that cannot be read at all throws InputError.
Dataset readDataset(const DataSource& source, Reporter& reporter);

/// The source's first manifest, even if it lacks a column that readDataset needs. Empty for a layout that has
/// no columns.
std::optional<TablePreview> previewTable(const DataSource& source, Reporter& reporter);

/// The splits that a corpus has rows for, under the names that DataSource::split takes.
std::vector<std::string> listSplits(DataSource source, Reporter& reporter);
std::vector<std::string> listSplits(const fs::path& corpus);

}  // namespace wavtune::data
