#include "model/training/trainer.h"

#include "core/base/stopwatch.h"
#include "core/job/run_recorder.h"
#include "core/launch/activity.h"
#include "model/engine/arithmetic.h"
#include "model/training/evaluator.h"
#include "model/training/updater.h"

namespace wavtune {
namespace {

class Trainer {
public:
    explicit Trainer(const Rank& rank) : rank_(rank) {
        const Job& job = rank.job;
        if (!job.train.empty()) {
            updater_.emplace(rank);
        }
        if (job.resumes) {
            rank.state.loadMoments(fs::path(job.weightsFolder) / kOptimizerFile);
        }
        if (!job.eval.empty()) {
            evaluator_.emplace(rank);
        }
        if (rank.leads()) {
            recorder_.emplace(job, rank.events, std::bind_front(&ModelState::saveWeights, &rank.state));
        }
    }

    bool run() {
        if (updater_ && !train()) {
            return false;
        }
        if (updater_) {
            rank_.state.onLeader([this] { recorder_->saveFinalModel(); });
        }
        if (evaluator_ && !evaluate()) {
            saveCheckpoint(rank_.job.state.totalSteps);
            return false;
        }
        // No rank leaves while the leader may still fail to write.
        rank_.state.onLeader([this] { recorder_->finish(); });
        return true;
    }

private:
    /// Saves come before evaluations, here and at the end, so that a failing evaluation loses no training.
    bool train() {
        const TrainingState& start = rank_.job.state;
        const Schedule& schedule = updater_->schedule();
        // A CPU has no limit to run into, unless it is given one.
        if (!rank_.backend.device().is_cpu() || rank_.job.options.has("memory_limit")) {
            updater_->rehearse();
        }
        for (int64_t step = start.step; step < schedule.totalSteps();) {
            if (evaluator_ && schedule.evaluatesAt(step) && !evaluate()) {
                saveCheckpoint(step);
                return false;
            }
            const UpdateResult result = updater_->update(++step);
            beginActivity("recording an update");
            if (recorder_) {
                recorder_->recordStep(result.step, result.memory, schedule.logsAt(step));
            }
            if (result.stopAgreed || result.saveAgreed || schedule.savesAt(step)) {
                saveCheckpoint(step);
            }
            if (result.stopAgreed) {
                return false;
            }
        }
        return true;
    }

    void saveCheckpoint(int64_t step) {
        if (std::exchange(savedStep_, step) != step) {
            rank_.state.onLeader([this] {
                recorder_->saveCheckpoint(updater_->optimizer().stepCounts(), rank_.settings,
                                          updater_->lossScale(),
                                          std::bind_front(&ModelState::saveMoments, &rank_.state));
            });
        }
    }

    bool evaluate() {
        const Stopwatch stopwatch;
        const auto predictions = evaluator_->predict();
        if (predictions) {
            rank_.state.onLeader([&] { recorder_->recordEvaluation(*predictions, stopwatch.seconds()); });
        }
        return predictions.has_value();
    }

    const Rank& rank_;
    int64_t savedStep_ = rank_.job.state.step;
    std::optional<Updater> updater_;
    std::optional<Evaluator> evaluator_;
    std::optional<RunRecorder> recorder_;
};

}  // namespace

bool carryOut(const Job& job, Backend& backend, Collectives& collectives) {
    EventWriter events(job.folder().events());
    EngineSettings settings = job.state.engine;
    if (const int64_t limit = job.tensorLimits.at(collectives.rank()); limit > 0) {
        backend.limitMemory(limit);
    }
    beginActivity("setting up the model");
    Network network(job.config(), job.model.vocabulary.blank(), backend.device(),
                    trainedPartOf(job.options, !job.train.empty()));
    chooseArithmetic(network, settings, backend, events);
    ModelState state(network, backend, collectives, settings, job.options.text("nvme_path"));
    state.loadWeights(job.initialWeights());
    const Rank rank{job, backend, collectives, network, state, settings, events};
    return Trainer(rank).run();
}

}  // namespace wavtune
