#pragma once

#include <string_view>

#include "core/data/dataset.h"

namespace wavtune {

bool looksLikeJson(std::string_view text);

/// The rows of a file with one JSON object a line, or with one array of objects. Throws InputError if no
/// object has an audio and a text key.
Dataset readJsonLines(std::string_view text, const fs::path& file, const DataSource& source);

/// The columns are the keys of the first objects.
TablePreview previewJsonLines(std::string_view text, const fs::path& file, const DataSource& source);

}  // namespace wavtune
