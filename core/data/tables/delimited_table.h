#pragma once

#include <string_view>

#include "core/base/text_file.h"
#include "core/data/clips/dataset.h"

namespace wavtune {

enum class Quotes { WrapCells, AreText };

/// Adds to `rows` those of a table whose cells are separated by tabs, commas, semicolons or bars. Throws
/// InputError if neither a header nor the cells show the columns that are needed.
void readDelimitedRows(LineReader& lines, const DataSource& source, Quotes quotes, Dataset& rows);

/// The same for a table that is in memory.
Dataset readDelimitedTable(std::string_view text, const fs::path& file, const DataSource& source,
                           Quotes quotes);

/// `text` need only be the start of the table.
TablePreview previewDelimitedTable(std::string_view text, const fs::path& file, const DataSource& source,
                                   Quotes quotes);

}  // namespace wavtune
