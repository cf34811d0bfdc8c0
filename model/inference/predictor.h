#pragma once

namespace wavtune::inference {

/// Runs a `wavtune-predictor` from start to end: the worker for a job that only predicts, on the CPU. Returns
/// its exit status.
int runPredictor();

}  // namespace wavtune::inference
