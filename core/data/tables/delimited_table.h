#pragma once

#include <string_view>

#include "core/data/dataset.h"

namespace wavtune {

enum class Quotes { WrapCells, AreText };

/// The rows of a table whose cells are separated by tabs, commas, semicolons or bars. The header is the first
/// line that names an audio and a text column. Throws InputError if there is none.
Dataset readDelimitedTable(std::string_view text, const fs::path& file, const DataSource& source,
                           Quotes quotes);

TablePreview previewDelimitedTable(std::string_view text, const fs::path& file, const DataSource& source,
                                   Quotes quotes);

}  // namespace wavtune
