#pragma once

#include <functional>
#include <future>

#include "core/base/stopwatch.h"
#include "core/launch/job/job.h"
#include "core/launch/results/model_ranking.h"
#include "core/train/run/event_log.h"
#include "core/train/run/health.h"
#include "core/train/run/predictions.h"

namespace wavtune::launch {

/// Writes what a run produces into its folder: events, scores, the best model, checkpoints and the final
/// model. Only rank 0 has one.
class RunRecorder {
public:
    using TensorSaver = std::function<void(const fs::path& file)>;

    enum class FinalModel { Last, Best, Average };

    RunRecorder(const Job& job, train::EventWriter& events, TensorSaver saveWeights);

    void recordStep(const train::StepEvent& step, const std::vector<train::MemoryEvent>& memory,
                    bool addToHistory);

    /// Scores the model of the last recorded step, and keeps it if it is among the best so far.
    void recordEvaluation(const std::vector<train::Prediction>& predictions, double runtime);
    /// Replaces the scores of one of modelsToScoreAgain, which made these predictions.
    void recordKeptModel(const fs::path& folder, const std::vector<train::Prediction>& predictions,
                         double runtime);
    /// Scores that choose no model; see NamedSet.
    void recordOtherSet(const std::string& name, const std::vector<train::Prediction>& predictions,
                        double runtime);

    /// Whether early stopping ends the training here.
    bool stopsEarly();

    /// Whether the best model is from after that step.
    bool hasImprovedAfter(int64_t step) const { return best_ && best_->step > step; }

    /// Says whether the best model is better than that of the usual training.
    void concludeSelfTraining();

    /// `saveState` adds the worker's other files to the checkpoint's folder. It returns once the system has
    /// the bytes; another thread waits for the disk, and then gives the folder its name.
    void saveCheckpoint(std::vector<int64_t> adamSteps, const train::EngineSettings& engine,
                        const train::LossScale& lossScale,
                        const std::function<void(const fs::path& folder)>& saveState);

    /// Waits for that thread, and throws what it threw.
    void awaitCheckpoint();

    /// Writes the last step's model into the run folder itself.
    void saveFinalModel();

    /// Puts the best model, or the mean of the best, in the last one's place if the options ask for that.
    FinalModel chooseFinalModel();

    /// Writes the results and the model card.
    void finish();

private:
    struct Scored {
        train::EvalEvent event;
        Json results;
    };

    /// Writes the predictions, and scores them.
    Scored score(const std::string& set, const std::vector<train::Prediction>& predictions, double runtime);
    /// Whether the model of that step may become the best.
    bool competes(int64_t step) const;
    int64_t stepsPerRound() const {
        return state_.totalSteps / (1 + job_.settings().steps.selfTrainingRounds);
    }
    void announce(const train::EvalEvent& evaluation);
    void keepModel(const fs::path& folder, const Scored& scored,
                   const std::vector<train::Prediction>& predictions);
    void writeScoresInto(const train::RunFolder& model, const Scored& scored,
                         const std::vector<train::Prediction>& predictions);
    void keepForAverage(const Scored& scored, const std::vector<train::Prediction>& predictions);
    double runtime() const { return job_.state.runtime + stopwatch_.seconds(); }
    /// A fresh folder with the model in it.
    fs::path stageModel(const TensorSaver& saveWeights);
    void writeTrainerState(const fs::path& folder) const;
    void writeTrainResults() const;

    const Job& job_;
    train::RunFolder folder_;
    train::EventWriter& events_;
    TensorSaver saveWeights_;
    Metric metric_;
    train::TrainingState state_;
    train::HealthWatch health_;
    Stopwatch stopwatch_;
    std::optional<train::EvalEvent> best_;
    int64_t modelStep_;              ///< of the model that the ranks hold
    Json results_ = Json::object();  ///< of that model, on every set but the test set
    std::future<void> publishing_;   // Last, so that it ends before the rest.
};

}  // namespace wavtune::launch
