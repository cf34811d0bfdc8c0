#pragma once

#include <functional>

#include "core/base/stopwatch.h"
#include "core/job/job.h"
#include "core/run/event_log.h"
#include "core/run/health.h"
#include "core/run/predictions.h"

namespace wavtune {

/// Writes what a run produces into its folder: events, scores, the best model, checkpoints and the final
/// model. Only rank 0 has one.
class RunRecorder {
public:
    using TensorSaver = std::function<void(const fs::path& file)>;

    RunRecorder(const Job& job, EventWriter& events, TensorSaver saveWeights);

    void recordStep(const StepEvent& step, const std::vector<MemoryEvent>& memory, bool addToHistory);

    /// Scores the model of the last recorded step, and keeps it if it is the best so far.
    void recordEvaluation(const std::vector<Prediction>& predictions, double runtime);

    void saveCheckpoint(std::vector<int64_t> adamSteps, const EngineSettings& engine,
                        const LossScale& lossScale, const TensorSaver& saveMoments);

    /// Writes the last step's model into the run folder itself.
    void saveFinalModel();

    /// Writes the results, and puts the best model in the final one's place if the options ask for that.
    void finish();

private:
    double scoreOf(const EvalEvent& evaluation) const;
    double runtime() const { return job_.state.runtime + stopwatch_.seconds(); }
    /// A fresh folder with the model's description in it.
    fs::path stageModel() const;
    void writeTrainerState(const fs::path& folder) const;
    void writeTrainResults() const;

    const Job& job_;
    RunFolder folder_;
    EventWriter& events_;
    TensorSaver saveWeights_;
    TrainingState state_;
    HealthWatch health_;
    Stopwatch stopwatch_;
    std::optional<EvalEvent> last_;
    std::optional<EvalEvent> best_;
};

}  // namespace wavtune
