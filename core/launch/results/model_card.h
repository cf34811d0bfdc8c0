#pragma once

#include "core/launch/job/job.h"

namespace wavtune::launch {

/// The README.md of a trained model, in the hub's form: its data, settings and scores. It is meant to be
/// published, so it holds no path. `results` has the keys of eval_results.json and test_results.json.
std::string modelCardOf(const Job& job, const train::TrainingState& state, const Json& results);

}  // namespace wavtune::launch
