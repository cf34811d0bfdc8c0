#pragma once

#include <vector>

#include "core/base/json.h"
#include "core/train/run/events.h"

namespace wavtune {

/// Where one evaluation's records are.
struct EvaluationFiles {
    fs::path runFolder;
    fs::path predictions;

    /// `run.json`; null if it cannot be read.
    Json options() const;
};

/// `path` is a run folder, its `best`, one of its checkpoints, or a file of predictions. Throws InputError if
/// there are none.
EvaluationFiles findEvaluation(const fs::path& path);

/// A run's evaluations by rising step, and then those of its other sets.
std::vector<EvalEvent> evaluationsOfRun(const fs::path& runFolder);

}  // namespace wavtune
