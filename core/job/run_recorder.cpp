#include "core/job/run_recorder.h"

#include <cmath>

#include "core/base/error.h"
#include "core/job/job_decoding.h"

namespace wavtune {
namespace {

constexpr const char* kFingerprintKey = "data_fingerprint";

/// Scores compete for best/ only if both the training and the evaluation data are the same.
std::string comparisonFingerprint(const Job& job) {
    return job.state.dataFingerprint + fingerprintOf(job.eval, job.model.vocabulary);
}

/// With HF's keys, and the step.
Json resultsOf(const EvalEvent& evaluation) {
    Json results = evaluation;
    results.erase("best");
    results.erase("predictions");
    if (!evaluation.greedyWer) {
        results.erase("eval_greedy_wer");
        results.erase("eval_greedy_cer");
    }
    return results;
}

}  // namespace

RunRecorder::RunRecorder(const Job& job, EventWriter& events, TensorSaver saveWeights)
    : job_(job),
      folder_(job.folder()),
      events_(events),
      saveWeights_(std::move(saveWeights)),
      state_(job.state),
      health_(events) {
    // best/ describes itself, so it is found again after the folder has moved or the run was killed.
    const fs::path file = RunFolder(folder_.best()).evalResults();
    const Json results = fs::exists(file) ? readJsonObject(file) : Json::object();
    if (results.value(kFingerprintKey, Json()) == comparisonFingerprint(job)) {
        best_ = results.get<EvalEvent>();
    }
}

void RunRecorder::recordStep(const StepEvent& step, const std::vector<MemoryEvent>& memory,
                             bool addToHistory) {
    events_.write(step);
    for (const MemoryEvent& rank : memory) {
        events_.write(rank);
    }
    health_.observe(step);
    health_.observe(memory);
    state_.step = step.step;
    state_.epoch = step.epoch;
    state_.audioSeconds += step.audioSeconds;
    state_.loss.add(step.loss);
    state_.lossSinceLog.add(step.loss);
    if (addToHistory) {
        state_.logHistory.push_back({{"step", step.step},
                                     {"epoch", step.epoch},
                                     {"loss", std::exchange(state_.lossSinceLog, {}).mean()},
                                     {"grad_norm", step.gradNorm},
                                     {"learning_rate", step.learningRate}});
    }
}

void RunRecorder::recordEvaluation(const std::vector<Prediction>& predictions, double runtime) {
    if (predictions.empty()) {
        throw InputError("none of the evaluation clips can be decoded; the warnings above say why");
    }
    const fs::path file = folder_.predictionsAt(state_.step);
    fs::create_directories(file.parent_path());
    storeLogits(job_, file, predictions);
    writePredictions(file, predictions);

    EvalEvent evaluation = scorePredictions(predictions);
    evaluation.step = state_.step;
    evaluation.runtime = runtime;
    evaluation.predictions = file.lexically_relative(folder_.root());
    // A resumed run may come to the step of its best again.
    evaluation.best = state_.step > 0 && std::isfinite(scoreOf(evaluation)) &&
                      (!best_ || scoreOf(evaluation) < scoreOf(*best_) ||
                       (scoreOf(evaluation) == scoreOf(*best_) && evaluation.step <= best_->step));
    if (evaluation.best) {
        const RunFolder staged(stageModel());
        saveWeights_(staged.root() / kWeightsFile);
        writePredictions(staged.predictions(), predictions);
        shareLogits(file, staged.predictions());
        Json results = resultsOf(evaluation);
        results[kFingerprintKey] = comparisonFingerprint(job_);
        writeJson(staged.evalResults(), results);
        publishFolder(staged.root(), folder_.best());
        best_ = evaluation;
    }
    shareLogits(file, folder_.predictions());
    writePredictions(folder_.predictions(), predictions);
    removeOlderLogits(file, best_ ? folder_.predictionsAt(best_->step) : file);
    last_ = evaluation;
    state_.logHistory.push_back(resultsOf(evaluation));
    state_.logHistory.back()["epoch"] = state_.epoch;
    events_.write(evaluation);
    health_.observe(evaluation);
}

void RunRecorder::saveCheckpoint(std::vector<int64_t> adamSteps, const EngineSettings& engine,
                                 const LossScale& lossScale, const TensorSaver& saveMoments) {
    state_.engine = engine;
    state_.lossScale = lossScale;
    state_.adamSteps = std::move(adamSteps);
    state_.runtime = runtime();
    const fs::path staged = stageModel();
    saveWeights_(staged / kWeightsFile);
    saveMoments(staged / kOptimizerFile);
    writeTrainerState(staged);
    writeTrainingState(staged, state_);
    const fs::path checkpoint = folder_.checkpoint(state_.step);
    publishFolder(staged, checkpoint);
    events_.write(CheckpointEvent{state_.step, checkpoint.filename()});
    if (job_.options.has("save_total_limit") && job_.options.integer("save_total_limit") > 0) {
        removeOldCheckpoints(folder_, state_.step, job_.options.integer("save_total_limit"));
    }
}

void RunRecorder::saveFinalModel() {
    const fs::path staged = stageModel();
    saveWeights_(staged / kWeightsFile);
    moveModelFiles(staged, folder_.root());
    writeTrainResults();
}

void RunRecorder::finish() {
    if (last_) {
        writeJson(folder_.evalResults(), resultsOf(*last_));
    }
    if (job_.train.empty()) {
        return;
    }
    if (best_ && job_.options.flag("load_best_model_at_end")) {
        // With its own scores and predictions.
        const fs::path staged = stageModel();
        fs::copy(folder_.best(), staged, fs::copy_options::overwrite_existing | fs::copy_options::recursive);
        moveModelFiles(staged, folder_.root());
        events_.info(fmt::format("The final model is the best one, from step {}.", best_->step));
    }
    writeTrainResults();
}

void RunRecorder::writeTrainResults() const {
    writeTrainerState(folder_.root());
    writeJson(folder_.trainResults(),
              {{"epoch", state_.epoch},
               {"train_loss", state_.loss.mean()},
               {"train_runtime", runtime()},
               {"train_samples", job_.train.size()},
               {"train_steps_per_second", static_cast<double>(state_.step) / runtime()},
               {"train_audio_seconds", state_.audioSeconds}});
}

double RunRecorder::scoreOf(const EvalEvent& evaluation) const {
    const std::string metric = job_.options.text("metric_for_best_model");
    if (metric.ends_with("loss")) {
        return evaluation.loss;
    }
    return metric.ends_with("cer") ? evaluation.cer : evaluation.wer;
}

fs::path RunRecorder::stageModel() const {
    fs::path staged = folder_.staging();
    fs::remove_all(staged);
    fs::create_directory(staged);
    job_.model.save(staged);
    return staged;
}

void RunRecorder::writeTrainerState(const fs::path& folder) const {
    // Only keys that HF knows: it rejects others.
    writeJson(RunFolder(folder).trainerState(),
              {{"global_step", state_.step},
               {"epoch", state_.epoch},
               {"max_steps", state_.totalSteps},
               {"best_metric", best_ ? Json(scoreOf(*best_)) : Json()},
               {"best_global_step", best_ ? Json(best_->step) : Json()},
               {"best_model_checkpoint", best_ ? Json(folder_.best().string()) : Json()},
               {"log_history", state_.logHistory}});
}

}  // namespace wavtune
