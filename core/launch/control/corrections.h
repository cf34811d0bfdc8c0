#pragma once

#include <string>
#include <vector>

#include "core/base/reporter.h"
#include "core/config/options.h"
#include "core/data/clips/dataset.h"
#include "core/eval/review/scores.h"

namespace wavtune::launch {

/// Reads a file of scores. A damaged line is named and skipped.
eval::Corrections readCorrections(const fs::path& file, Reporter& reporter);

/// Those that people have made in a run's review; none if there is no such file.
eval::Corrections correctionsMadeIn(const fs::path& runFolder, Reporter& reporter);

/// Puts in the transcripts or labels of `--corrections`, if that is set, and drops the clips that it
/// excludes.
void applyCorrections(const config::Options& options, const std::vector<data::Dataset*>& datasets,
                      Reporter& reporter);

/// In the format of scores.
std::string linesOfCorrections(const eval::Corrections& corrections);

struct ClipEdit {
    data::Clip clip;
    std::optional<std::string>
        text;  ///< empty text excludes the clip; no text puts it back as it is in the data
};

/// Writes the corrections of `file`, if one is named, with `edits` over them, to a new file in the state
/// folder. No such file changes, so runs and undo can refer to it. Returns an empty path if no correction is
/// left.
fs::path saveEditedCorrections(const fs::path& file, const std::vector<ClipEdit>& edits);

}  // namespace wavtune::launch
