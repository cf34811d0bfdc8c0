#include "model/training/trainer.h"

#include "core/base/stopwatch.h"
#include "core/job/run_recorder.h"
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
            updater_->optimizer().load(fs::path(job.weightsFolder) / kOptimizerFile, job.state.adamSteps);
        }
        if (!job.eval.empty()) {
            evaluator_.emplace(rank);
        }
        if (rank.leads()) {
            recorder_.emplace(job, rank.events, [&rank](const fs::path& file) { rank.network.save(file); });
        }
    }

    bool run() {
        if (updater_ && !train()) {
            return false;
        }
        if (recorder_ && updater_) {
            recorder_->saveFinalModel();
        }
        if (evaluator_ && !evaluate()) {
            saveCheckpoint(rank_.job.state.totalSteps);
            return false;
        }
        if (recorder_) {
            recorder_->finish();
        }
        return true;
    }

private:
    /// Saves come before evaluations, here and at the end, so that a failing evaluation loses no training.
    bool train() {
        const TrainingState& start = rank_.job.state;
        const Schedule& schedule = updater_->schedule();
        for (int64_t step = start.step; step < schedule.totalSteps();) {
            if (evaluator_ && schedule.evaluatesAt(step) && !evaluate()) {
                saveCheckpoint(step);
                return false;
            }
            const UpdateResult result = updater_->update(++step);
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
        if (recorder_ && std::exchange(savedStep_, step) != step) {
            const AdamW& optimizer = updater_->optimizer();
            recorder_->saveCheckpoint(optimizer.stepCounts(), std::bind_front(&AdamW::save, &optimizer));
        }
    }

    bool evaluate() {
        const Stopwatch stopwatch;
        const auto predictions = evaluator_->predict();
        if (predictions && recorder_) {
            recorder_->recordEvaluation(*predictions, stopwatch.seconds());
        }
        return predictions.has_value();
    }

    const Rank& rank_;
    int64_t savedStep_ = rank_.job.state.step;
    std::optional<Updater> updater_;
    std::optional<Evaluator> evaluator_;
    std::optional<RunRecorder> recorder_;
};

Trained trainedPartOf(const Job& job) {
    if (job.train.empty()) {
        return Trained::Nothing;
    }
    return job.options.flag("freeze_feature_encoder") ? Trained::AllButConvEncoder : Trained::Everything;
}

}  // namespace

bool carryOut(const Job& job, Backend& backend, Collectives& collectives) {
    EventWriter events(job.folder().events());
    Network network(job.config(), job.model.vocabulary.blank(), backend.device(), trainedPartOf(job));
    // Every rank reads the same file and draws the same new weights, so none need be broadcast.
    network.load(job.initialWeights());
    const Rank rank{job, backend, collectives, network, events};
    const bool finished = Trainer(rank).run();
    // No rank leaves while the leader may still fail to write.
    collectives.min(0);
    return finished;
}

}  // namespace wavtune
