#include "model/training/trainer.h"

#include "core/base/activity.h"
#include "core/base/stopwatch.h"
#include "core/launch/job/pseudo_labels.h"
#include "core/launch/prepare/hf_checkpoint.h"
#include "core/launch/results/run_recorder.h"
#include "model/engine/kernel_choice.h"
#include "model/engine/profile.h"
#include "model/kernels/reference/reference.h"
#include "model/training/evaluator.h"
#include "model/training/updater.h"

namespace wavtune {
namespace {

class Trainer {
public:
    explicit Trainer(const Rank& rank) : rank_(rank) {
        const launch::Job& job = rank.job;
        if (!job.train.empty()) {
            updater_.emplace(rank);
        }
        if (job.resumes) {
            rank.state.loadMoments(*launch::openMoments(job));
        }
        if (!job.eval.empty()) {
            evaluator_.emplace(rank, job.eval);
        }
        for (const launch::NamedSet& set : job.otherSets) {
            otherEvaluators_.try_emplace(set.name, rank, set.clips);
        }
        if (!job.unlabeled.empty()) {
            labeller_.emplace(rank, job.unlabeled, /*labels=*/true);
        }
        if (rank.leads()) {
            recorder_.emplace(job, rank.events, std::bind_front(&ModelState::saveWeights, &rank.state));
        }
    }

    /// False if the ranks have stopped on request.
    bool run() {
        if (!scoreKeptModelsAgain()) {
            return false;
        }
        const Ending ending = updater_ ? train() : Ending::Complete;
        if (ending == Ending::Stopped) {
            return false;
        }
        if (updater_) {
            rank_.state.onLeader([this] { recorder_->saveFinalModel(); });
        }
        if (ending == Ending::Complete && !evaluate()) {
            saveCheckpoint(rank_.job.state.totalSteps);
            return false;
        }
        if (labeller_ && recorder_) {
            recorder_->concludeSelfTraining();
        }
        const bool isScored = (!updater_ || scoreChosenModel()) && scoreTestSet();
        // No rank leaves while the leader may still fail to write.
        rank_.state.onLeader([this] { recorder_->finish(); });
        return isScored;
    }

private:
    enum class Ending { Complete, Early, Stopped };

    /// Saves come before evaluations, here and at the end, so that a failing evaluation loses no training.
    Ending train() {
        const train::TrainingState& start = rank_.job.state;
        const train::StepSchedule& schedule = updater_->schedule();
        // A CPU has no limit to run into, unless it is given one.
        if (!rank_.backend.device().is_cpu() || rank_.asked.memory.limitBytes) {
            updater_->dryRun();
        }
        for (int64_t step = start.step; step < schedule.totalSteps();) {
            trainedStep_ = step;
            if (schedule.evaluatesAt(step) && !evaluate()) {
                saveCheckpoint(step);
                return Ending::Stopped;
            }
            if (schedule.evaluatesAt(step) && rank_.asked.steps.earlyStoppingPatience > 0 &&
                askLeader([this] { return recorder_->stopsEarly(); })) {
                return Ending::Early;
            }
            if (const std::optional<Ending> ending = enterRoundAfter(step)) {
                return *ending;
            }
            const UpdateResult result = updater_->update(++step);
            beginActivity("recording an update");
            if (recorder_) {
                recorder_->recordStep(result.step, result.memory, schedule.logsAt(step));
            }
            if (result.profile) {
                rank_.events.write(*result.profile);
            }
            if (result.stopAgreed) {
                saveCheckpoint(step);
                return Ending::Stopped;
            }
            if (result.saveAgreed || schedule.savesAt(step)) {
                beginCheckpoint(step);
            }
        }
        trainedStep_ = schedule.totalSteps();
        return Ending::Complete;
    }

    /// Gives the updater its clips if a round of self-training begins, or is resumed. Empty if training goes
    /// on.
    std::optional<Ending> enterRoundAfter(int64_t step) {
        const launch::Job& job = rank_.job;
        const int64_t length = updater_->schedule().stepsPerRound();
        const int64_t round = updater_->schedule().roundOf(step + 1);
        if (std::exchange(round_, round) == round) {
            return std::nullopt;
        }
        const bool begins = step % length == 0;
        if (begins && round > 1 && !askLeader([&] { return recorder_->hasImprovedAfter(step - length); })) {
            return Ending::Early;
        }
        const auto keep = [&](const std::vector<train::Prediction>& predictions, double /*seconds*/) {
            rank_.events.info(launch::savePseudoLabels(job, round, predictions));
        };
        if ((begins || !askLeader([&] { return launch::recoverPseudoLabels(job, round); })) &&
            !predict(*labeller_, keep)) {
            saveCheckpoint(step);
            return Ending::Stopped;
        }
        updater_->trainOn(launch::clipsOfRound(job, round));
        return std::nullopt;
    }

    void saveCheckpoint(int64_t step) {
        beginCheckpoint(step);
        awaitCheckpoint();
    }

    void awaitCheckpoint() {
        rank_.state.onLeader([this] { recorder_->awaitCheckpoint(); });
    }

    void beginCheckpoint(int64_t step) {
        if (std::exchange(savedStep_, step) != step) {
            rank_.state.onLeader([this] {
                recorder_->saveCheckpoint(updater_->optimizer().stepCounts(), rank_.settings,
                                          updater_->lossScale(), std::bind_front(&Trainer::saveState, this));
            });
        }
    }

    void saveState(const fs::path& checkpoint) {
        rank_.state.saveMoments(checkpoint / train::kOptimizerFile);
        if (rank_.network.config().lowRank > 0) {
            rank_.state.saveUnmergedWeights(checkpoint / speech::kUnmergedWeightsFile);
        }
    }

    /// What `decide`, which only the leader runs, gives, on all ranks.
    template <class Decide>
    std::invoke_result_t<Decide> askLeader(Decide decide) {
        int answer = 0;
        rank_.state.onLeader([&] { answer = static_cast<int>(decide()); });
        return static_cast<std::invoke_result_t<Decide>>(rank_.gather(std::vector{answer}).front());
    }

    // Each of these is false if the ranks have stopped on request.

    /// Only the leader calls `record`, with the predictions and the seconds that they took.
    bool predict(Evaluator& evaluator,
                 const std::function<void(const std::vector<train::Prediction>&, double)>& record) {
        awaitCheckpoint();
        const Stopwatch stopwatch;
        const auto predictions =
            evaluator.predict(trainedStep_ ? &updater_->features() : nullptr, trainedStep_.value_or(0));
        if (predictions) {
            rank_.state.onLeader([&] { record(*predictions, stopwatch.seconds()); });
        }
        return predictions.has_value();
    }

    /// An empty `name` is that of the set which chooses the best model.
    bool score(Evaluator& evaluator, const std::string& name) {
        return predict(evaluator, [&](const std::vector<train::Prediction>& predictions, double seconds) {
            name.empty() ? recorder_->recordEvaluation(predictions, seconds)
                         : recorder_->recordOtherSet(name, predictions, seconds);
        });
    }

    /// Before any new model competes with them. Every rank has made its list before the leader's first write.
    bool scoreKeptModelsAgain() {
        const std::vector<fs::path> folders = launch::modelsToScoreAgain(rank_.job);
        for (const fs::path& folder : folders) {
            rank_.state.loadWeights(rank_.job.savedWeights(folder));
            if (!predict(*evaluator_, [&](const std::vector<train::Prediction>& predictions, double seconds) {
                    recorder_->recordKeptModel(folder, predictions, seconds);
                })) {
                return false;
            }
        }
        if (!folders.empty()) {
            rank_.state.loadWeights(rank_.job.initialWeights());
        }
        return true;
    }

    bool evaluate() { return (!evaluator_ || score(*evaluator_, {})) && scoreNamedSets(); }

    bool scoreNamedSets() {
        return std::ranges::all_of(otherEvaluators_, [this](auto& set) {
            return set.first == launch::NamedSet::kTest || score(set.second, set.first);
        });
    }

    bool scoreTestSet() {
        const auto test = otherEvaluators_.find(launch::NamedSet::kTest);
        return test == otherEvaluators_.end() || score(test->second, test->first);
    }

    /// From here on the ranks hold the final model, so no checkpoint may be saved.
    bool scoreChosenModel() {
        using enum launch::RunRecorder::FinalModel;
        trainedStep_.reset();
        const auto chosen = askLeader([this] { return recorder_->chooseFinalModel(); });
        if (chosen == Last || (chosen == Best && otherEvaluators_.empty())) {
            return true;
        }
        rank_.state.loadWeights(rank_.job.savedWeights(rank_.job.folder().root()));
        return (chosen == Best || score(*evaluator_, std::string(launch::NamedSet::kAverage))) &&
               scoreNamedSets();
    }

    const Rank& rank_;
    int64_t savedStep_ = rank_.job.state.step;
    /// Empty unless the ranks hold the weights of this training, for which the feature cache is valid.
    std::optional<int64_t> trainedStep_;
    int64_t round_ = 0;  ///< whose clips the updater has
    std::optional<Updater> updater_;
    std::optional<Evaluator> labeller_;
    std::optional<Evaluator> evaluator_;
    std::map<std::string, Evaluator, std::less<>> otherEvaluators_;
    std::optional<launch::RunRecorder> recorder_;
};

}  // namespace

bool carryOut(const launch::Job& job, Backend& backend, Collectives& collectives) {
    train::EventWriter events(job.folder().events());
    const config::RunSettings asked = job.settings();
    train::EngineSettings settings = job.state.engine;
    if (const int64_t limit = job.tensorLimits.at(collectives.rank()); limit > 0) {
        backend.limitMemory(limit);
    }
    beginActivity("setting up the model");
    const speech::ModelConfig config = job.config();
    KernelRanges ranges(backend, /*mayTime=*/collectives.rank() == 0);
    const KernelTable kernels = asked.worker.usesOwnKernels
                                    ? chooseKernels(backend, config, scalarTypeOf(settings.precision), events)
                                    : reference::kernelsFor(backend.device());
    Network network(config, asked.task.poolsFrames ? 0 : job.model.vocabulary.blank(),
                    train::trainedPartOf(asked.freeze, !job.train.empty()), ranges.around(kernels), settings);
    ModelState state(network, backend, collectives, settings, asked.memory.nvmePath);
    state.loadWeights(job.initialWeights());
    const Rank rank{job, asked, backend, collectives, network, state, settings, events};
    const bool hasFinished = Trainer(rank).run();
    ranges.writeTimes();
    return hasFinished;
}

}  // namespace wavtune
