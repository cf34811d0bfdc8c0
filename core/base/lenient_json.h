#pragma once

#include "core/base/json.h"

namespace wavtune {

/// JSON as people write it: with comments, trailing commas, single or typographic quotes, bare keys, Python's
/// True, False and None, unescaped Windows paths, or in a Markdown fence. Strict JSON keeps its meaning.
/// Throws as parseJson does, with the text's own line numbers.
Json parseLenientJson(std::string_view text, const std::string& origin);

/// Reads a file that must hold one such object, in any encoding that readTextFile knows.
Json readLenientJsonObject(const fs::path& path);

}  // namespace wavtune
