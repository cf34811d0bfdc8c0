#pragma once

#include "core/options/options.h"
#include "core/run/events.h"
#include "core/run/run_folder.h"

namespace wavtune {

/// The score that tells the better of two models: `--metric_for_best_model`.
class Metric {
public:
    /// Throws InputError if the options' task has no such score.
    explicit Metric(const Options& options);

    const std::string& name() const { return name_; }
    double valueOf(const EvalEvent& evaluation) const;
    /// Lower is better, whatever the score.
    double costOf(const EvalEvent& evaluation) const;

private:
    std::string name_;
};

/// Whether the evaluations among HF's `logHistory` rows have used up `--early_stopping_patience`. It counts
/// as HF's EarlyStoppingCallback does.
bool hasStalled(const Json& logHistory, const Options& options);

/// In a kept model's results. Scores compete only if both the training and the evaluation data are the same.
inline constexpr const char* kDataFingerprintKey = "data_fingerprint";

/// A model folder that describes itself, so that it is found again after the run has moved or was killed.
struct KeptModel {
    fs::path folder;
    EvalEvent scores;

    /// Empty unless the folder has results with that fingerprint.
    static std::optional<KeptModel> at(const fs::path& folder, const std::string& fingerprint);
};

/// Those that are kept for `--average_best`, best first.
std::vector<KeptModel> modelsToAverage(const RunFolder& run, const Metric& metric,
                                       const std::string& fingerprint);

}  // namespace wavtune
