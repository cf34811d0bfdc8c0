#pragma once

#include <string_view>

#include "core/base/text_file.h"
#include "core/data/clips/dataset.h"

namespace wavtune::data {

enum class Quotes { WrapCells, AreText };

/// The same for a table that is in memory.
Dataset readDelimitedTable(std::string_view text, const fs::path& file, const DataSource& source,
                           Quotes quotes);

/// `text` need only be the start of the table.
TablePreview previewDelimitedTable(std::string_view text, const fs::path& file, const DataSource& source,
                                   Quotes quotes);

/// The rows of a CSV, TSV, JSON or .xlsx manifest, told apart by content. Text with a row a line is never
/// held whole.
Dataset readTable(const fs::path& file, const DataSource& source, Reporter& reporter, Quotes quotes);

TablePreview previewTableFile(const fs::path& file, const DataSource& source, Reporter& reporter,
                              Quotes quotes);

}  // namespace wavtune::data
