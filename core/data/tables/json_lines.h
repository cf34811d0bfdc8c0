#pragma once

#include <string_view>

#include "core/base/text_file.h"
#include "core/data/clips/dataset.h"

namespace wavtune::data {

bool looksLikeJson(std::string_view text);

/// Adds to `rows` those of a file with one JSON object a line, or with an array of objects, or with indented
/// objects one after another. Throws InputError if no object has the keys that are needed. `lines` has just
/// been made from `stream`.
void readJsonRows(TextStream& stream, LineReader& lines, const DataSource& source, Dataset& rows);

/// The columns are the keys of the first objects.
TablePreview previewJsonRows(TextStream& stream, LineReader& lines, const DataSource& source);

}  // namespace wavtune::data
