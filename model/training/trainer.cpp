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
        if (!(updater_ ? train() : evaluate())) {
            return false;
        }
        if (recorder_) {
            recorder_->finish();
        }
        return true;
    }

private:
    bool train() {
        const TrainingState& start = rank_.job.state;
        const Schedule& schedule = updater_->schedule();
        // A stop may have cut short the evaluation of the step that the run resumes from.
        const bool evaluated = start.lastEvaluation && start.lastEvaluation->step == start.step;
        if (evaluator_ && schedule.evaluatesAt(start.step) && !evaluated && !evaluate()) {
            return false;
        }
        for (int64_t step = start.step + 1; step <= schedule.totalSteps(); ++step) {
            const UpdateResult result = updater_->update(step);
            if (recorder_) {
                recorder_->recordStep(result.step, result.memory, schedule.logsAt(step));
            }
            const bool stops = result.stopAgreed || (evaluator_ && schedule.evaluatesAt(step) && !evaluate());
            if (recorder_ && (stops || schedule.savesAt(step))) {
                const AdamW& optimizer = updater_->optimizer();
                recorder_->saveCheckpoint(optimizer.stepCounts(), std::bind_front(&AdamW::save, &optimizer));
            }
            if (stops) {
                return false;
            }
        }
        return true;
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
