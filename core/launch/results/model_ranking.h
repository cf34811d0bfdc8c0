#pragma once

#include "core/launch/job/job.h"
#include "core/train/run/ranking.h"

namespace wavtune::launch {

/// The score that ranks models: `--metric_for_best_model`.
class Metric {
public:
    /// Throws InputError if the options' task has no such score.
    explicit Metric(const config::Options& options);

    const std::string& name() const { return name_; }
    double valueOf(const train::EvalEvent& evaluation) const;
    /// Lower is better, whatever the score.
    double costOf(const train::EvalEvent& evaluation) const;
    /// Of equal models, the earlier comes first.
    std::pair<train::ModelRank, int64_t> placeOf(const train::EvalEvent& evaluation) const {
        return {train::rankOf(evaluation, costOf(evaluation)), evaluation.step};
    }

private:
    std::string name_;
    bool isNamed_;
};

/// Whether the evaluations among HF's `logHistory` rows have used up `--early_stopping_patience`. It counts
/// as HF's EarlyStoppingCallback does.
bool hasStalled(const Json& logHistory, const config::Options& options);

/// Marks the row of `logHistory` at which the evaluation data changed. Earlier rows do not compare with it.
inline constexpr const char* kRescoredKey = "rescored";

/// In a kept model's results; see scoresFingerprintOf.
inline constexpr const char* kDataFingerprintKey = "data_fingerprint";

/// Scores compete only if the training data, the evaluation data and the decoding are the same.
std::string scoresFingerprintOf(const Job& job);

/// Whether the job's folder has a best model that was trained on other clips or texts.
bool holdsBestOfOtherData(const Job& job);

/// The kept models of this training whose scores are of other evaluation data or decoding, the best one last.
std::vector<fs::path> modelsToScoreAgain(const Job& job);

/// A model folder that describes itself, so that it is found again after the run has moved or was killed.
struct KeptModel {
    fs::path folder;
    train::EvalEvent scores;

    /// Empty unless the folder has results with that fingerprint.
    static std::optional<KeptModel> at(const fs::path& folder, const std::string& fingerprint);
};

/// Those that are kept for `--average_best`, best first.
std::vector<KeptModel> modelsToAverage(const train::RunFolder& run, const Metric& metric,
                                       const std::string& fingerprint);

}  // namespace wavtune::launch
