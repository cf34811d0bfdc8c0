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

/// Puts in the transcripts or labels of `--corrections`, if that is set, and drops the clips that it
/// excludes.
void applyCorrections(const config::Options& options, const std::vector<data::Dataset*>& datasets,
                      Reporter& reporter);

/// A run's options for a new run beside it, with `corrections` over those that it had itself. These are
/// copied, so that later ones cannot change the new run. Throws InputError if there are none.
config::Options optionsWithCorrections(const fs::path& runFolder, eval::Corrections corrections);

/// The run whose corrections the run with this `run.json` took; empty if there is none.
fs::path correctedRunOf(const Json& options);

}  // namespace wavtune::launch
