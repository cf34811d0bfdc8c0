#pragma once

#include <span>

#include "core/eval/review/clip_set.h"
#include "core/eval/review/scores.h"

namespace wavtune::eval {

/// Throws InputError if writing `target` would replace one of a run's own records, or data that it read.
void requireNotPartOfRun(const fs::path& target, const fs::path& runFolder);

/// Writes a row for each of `rows`, with its errors and score. A relative audio path starts at `runFolder`.
void exportScoresAsCsv(const fs::path& file, const ClipSet& set, std::span<const int> rows,
                       const Scores& scores, const fs::path& runFolder);

struct ManifestCounts {
    int64_t written = 0;
    int64_t corrected = 0;
    int64_t leftOut = 0;
};

/// Writes a JSON-lines manifest of the set, with corrections in place of references. It leaves out a clip
/// whose newest verdict is bad audio, and one with no good text. A correct prediction stands in for a missing
/// reference.
ManifestCounts exportCorrectedManifest(const fs::path& file, const ClipSet& set, const Scores& scores,
                                       const fs::path& runFolder);

}  // namespace wavtune::eval
