#pragma once

#include "core/data/tables/delimited_table.h"

namespace wavtune {

/// The rows of a CSV, TSV, JSON or .xlsx manifest, told apart by content. Text with a row a line is never
/// held whole.
Dataset readTable(const fs::path& file, const DataSource& source, Reporter& reporter, Quotes quotes);

TablePreview previewTableFile(const fs::path& file, const DataSource& source, Reporter& reporter,
                              Quotes quotes);

}  // namespace wavtune
