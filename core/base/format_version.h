#pragma once

#include "core/base/json.h"

namespace wavtune {

/// Raise one only together with a way to read the older version; docs/formats.md describes each.
inline constexpr int kRunFormatVersion = 1;  ///< configs, run folders, checkpoints and the state folder
inline constexpr int kScoresFormatVersion = 1;
inline constexpr int kLogitsFormatVersion = 1;
inline constexpr int kTranscriptFormatVersion = 1;
inline constexpr int kTextRulesVersion = 1;

/// Throws InputError if `content`, read from `file`, has a `format_version` beyond `newest`.
void requireKnownFormat(const Json& content, const fs::path& file, int newest = kRunFormatVersion);

}  // namespace wavtune
