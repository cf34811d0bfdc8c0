#pragma once

#include "core/config/options.h"
#include "core/launch/job/job.h"
#include "core/train/run/predictions.h"

namespace wavtune::launch {

/// What a set's keys start with: "eval_", "eval_<name>_" or "test_".
std::string keyPrefixOf(const std::string& set);

/// An evaluation's scores under HF's keys, with its step. Those of another set are named after it:
/// `test_wer`, `eval_NAME_wer`.
Json resultsOf(const train::EvalEvent& evaluation);

/// The same with what only the results files have: each class's recall, and the scores of `inBounds`.
Json detailedResultsOf(const train::EvalEvent& evaluation, const std::vector<train::Prediction>& predictions,
                       const std::optional<train::EvalEvent>& inBounds);

/// With `--filter_eval_by_duration`, the scores of the clips that HF's scripts would keep, unless that is all
/// or none.
std::optional<train::EvalEvent> scoreClipsInBounds(const std::vector<train::Prediction>& predictions,
                                                   const config::Options& options);

/// The README.md of a trained model, in the hub's form: its data, settings and scores. It is meant to be
/// published, so it holds no path. `results` has the keys of eval_results.json and test_results.json.
std::string modelCardOf(const Job& job, const train::TrainingState& state, const Json& results);

/// One file of an export that holds the network.
struct ExportedForm {
    std::string file;
    std::optional<train::EvalEvent> scores;  ///< of that very file, on the run's held-out clips
};

/// The README.md of an exported model. It names neither the run nor its data. `run` are the options that
/// trained it, and `language` is a code, or empty. The first of `forms` is the weights; the others are ONNX.
std::string exportCardOf(const config::Options& run, const speech::ModelConfig& network,
                         const std::string& language, const std::vector<ExportedForm>& forms);

}  // namespace wavtune::launch
