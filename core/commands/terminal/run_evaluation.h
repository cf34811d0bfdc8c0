#pragma once

#include "core/commands/terminal/run_supervisor.h"

namespace wavtune {

/// Whether the folder holds what a run writes: a run folder, its `best/` or a checkpoint.
bool isFromRun(const fs::path& folder);

/// The options that evaluate that folder's model on its run's data, with the text treated alike.
Options optionsToEvaluateAgain(const fs::path& folder);

/// Evaluates greedily into `--output_dir`, and returns the file of the predictions.
fs::path evaluateGreedily(Options options, RunSupervisor& supervisor);

}  // namespace wavtune
