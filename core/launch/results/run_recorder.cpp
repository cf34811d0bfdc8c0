#include "core/launch/results/run_recorder.h"

#include <cmath>
#include <set>

#include <fmt/format.h>

#include "core/base/activity.h"
#include "core/base/error.h"
#include "core/base/format.h"
#include "core/launch/job/job_decoding.h"
#include "core/launch/results/result_files.h"
#include "core/launch/results/trained_clips.h"
#include "core/speech/wav2vec2/adapter_files.h"
#include "core/speech/weights/safetensors.h"
#include "core/speech/weights/weight_store.h"
#include "core/train/run/event_format.h"
#include "core/train/run/ledger.h"
#include "core/train/run/model_folder.h"

namespace wavtune::launch {
namespace {

/// Whether a classifier predicts one class for clips of several.
bool hasCollapsed(const std::vector<train::Prediction>& predictions) {
    const auto varies = [&](std::string train::Prediction::*member) {
        return std::ranges::adjacent_find(predictions, std::not_equal_to(), member) != predictions.end();
    };
    return varies(&train::Prediction::label) && !varies(&train::Prediction::predictedLabel);
}

}  // namespace

RunRecorder::RunRecorder(const Job& job, train::EventWriter& events, TensorSaver saveWeights)
    : job_(job),
      folder_(job.folder()),
      events_(events),
      saveWeights_(std::move(saveWeights)),
      metric_(job.options),
      state_(job.state),
      health_(events),
      modelStep_(state_.step) {
    if (const auto best = KeptModel::at(folder_.best(), job_.scoresFingerprint)) {
        best_ = best->scores;
    }
    // A best model that has come along from another folder is not in this one's events yet.
    const fs::path own = train::RunFolder(folder_.best()).predictions();
    if (best_ && !fs::exists(folder_.predictionsAt(best_->step)) && fs::exists(own)) {
        const fs::path file = folder_.predictionsAt(best_->step);
        fs::create_directories(file.parent_path());
        fs::copy_file(own, file);
        best_->best = true;
        best_->predictions = file.lexically_relative(folder_.root());
        events_.write(*best_);
    }
}

void RunRecorder::recordStep(const train::StepEvent& step, const std::vector<train::MemoryEvent>& memory,
                             bool addToHistory) {
    if (publishing_.valid() && publishing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
        publishing_.get();
    }
    events_.write(step);
    for (const train::MemoryEvent& rank : memory) {
        events_.write(rank);
    }
    health_.observe(step);
    health_.observe(memory);
    modelStep_ = state_.step = step.step;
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

RunRecorder::Scored RunRecorder::score(const std::string& set,
                                       const std::vector<train::Prediction>& predictions, double runtime) {
    if (predictions.empty()) {
        throw InputError("none of the {} clips can be decoded; the warnings above say why",
                         set.empty() ? "evaluation" : set);
    }
    const fs::path file = folder_.predictionsAt(modelStep_, set);
    fs::create_directories(file.parent_path());
    storeLogits(job_, file, predictions);
    train::writePredictions(file, predictions);

    train::EvalEvent evaluation = train::scorePredictions(predictions);
    evaluation.step = modelStep_;
    evaluation.runtime = runtime;
    evaluation.predictions = file.lexically_relative(folder_.root());
    evaluation.set = set;
    evaluation.tunedSamples = countTunedClips(job_, predictions);
    if (modelStep_ > 0 && config::taskOf(job_.options).target == config::Target::Label &&
        hasCollapsed(predictions)) {
        events_.warning(
            fmt::format("At step {} the model gives every clip the same class. If that lasts, add "
                        "--use_weighted_layer_sum, lower --learning_rate or raise --warmup_steps.",
                        modelStep_));
    }
    const std::optional<train::EvalEvent> inBounds = scoreClipsInBounds(predictions, job_.options);
    if (inBounds) {
        events_.info(fmt::format("On only the {} that HF's script would keep: {}.",
                                 countOf(inBounds->samples, "clip"), train::describeScores(*inBounds)));
    }
    return {evaluation, detailedResultsOf(evaluation, predictions, inBounds)};
}

void RunRecorder::announce(const train::EvalEvent& evaluation) {
    events_.write(evaluation);
    if (evaluation.set != NamedSet::kAverage) {
        state_.logHistory.push_back(resultsOf(evaluation));
        state_.logHistory.back()["epoch"] = state_.epoch;
    }
}

// A few held-out clips cannot rank many similar models, so only the ends of rounds compete.
bool RunRecorder::competes(int64_t step) const {
    return step > 0 && (job_.unlabeled.empty() || job_.options.flag("load_best_model_at_end") ||
                        step % stepsPerRound() == 0);
}

void RunRecorder::recordEvaluation(const std::vector<train::Prediction>& predictions, double runtime) {
    Scored scored = score({}, predictions, runtime);
    train::EvalEvent& evaluation = scored.event;
    if (competes(state_.step) && std::isfinite(metric_.costOf(evaluation))) {
        // A resumed run may come to the step of its best again.
        evaluation.best = !best_ || metric_.placeOf(evaluation) <= metric_.placeOf(*best_);
        keepForAverage(scored, predictions);
    }
    if (evaluation.best) {
        keepModel(folder_.best(), scored, predictions);
        best_ = evaluation;
    }
    const fs::path file = folder_.root() / evaluation.predictions;
    eval::shareLogits(file, folder_.predictions());
    train::writePredictions(folder_.predictions(), predictions);
    eval::removeOlderLogits(file, best_ ? folder_.predictionsAt(best_->step) : file);
    results_ = std::move(scored.results);
    announce(evaluation);
    health_.observe(evaluation);
}

void RunRecorder::recordKeptModel(const fs::path& folder, const std::vector<train::Prediction>& predictions,
                                  double runtime) {
    const train::RunFolder model(folder);
    modelStep_ = readJsonObject(model.evalResults()).get<train::EvalEvent>().step;
    events_.info(fmt::format(
        "Scoring the model of step {} in {} again, as the evaluation data or its decoding may have changed.",
        modelStep_, folder.lexically_relative(folder_.root()).string()));
    Scored scored = score({}, predictions, runtime);
    modelStep_ = state_.step;
    writeScoresInto(model, scored, predictions);
    if (folder == folder_.best()) {
        scored.event.best = true;
        best_ = scored.event;
    }
    announce(scored.event);
    state_.logHistory.back()[kRescoredKey] = true;
}

void RunRecorder::recordOtherSet(const std::string& name, const std::vector<train::Prediction>& predictions,
                                 double runtime) {
    const Scored scored = score(name, predictions, runtime);
    if (name == NamedSet::kTest || name == NamedSet::kAverage) {
        const fs::path copy = name == NamedSet::kTest ? folder_.testPredictions() : folder_.predictions();
        eval::shareLogits(folder_.root() / scored.event.predictions, copy);
        train::writePredictions(copy, predictions);
    }
    if (name == NamedSet::kTest) {
        writeJson(folder_.testResults(), scored.results);
    } else {
        results_.update(scored.results);
    }
    announce(scored.event);
}

void RunRecorder::keepModel(const fs::path& folder, const Scored& scored,
                            const std::vector<train::Prediction>& predictions) {
    const train::RunFolder staged(stageModel(saveWeights_));
    writeScoresInto(staged, scored, predictions);
    fs::create_directories(folder.parent_path());
    train::publishModel(staged.root(), folder);
}

void RunRecorder::writeScoresInto(const train::RunFolder& model, const Scored& scored,
                                  const std::vector<train::Prediction>& predictions) {
    train::writePredictions(model.predictions(), predictions);
    eval::shareLogits(folder_.root() / scored.event.predictions, model.predictions());
    Json results = scored.results;
    results[kDataFingerprintKey] = job_.scoresFingerprint;
    writeJson(model.evalResults(), results);
}

void RunRecorder::keepForAverage(const Scored& scored, const std::vector<train::Prediction>& predictions) {
    const auto room = static_cast<size_t>(job_.options.integer("average_best"));
    if (room == 0) {
        return;
    }
    std::vector<KeptModel> kept = modelsToAverage(folder_, metric_, job_.scoresFingerprint);
    if (kept.size() < room || metric_.placeOf(scored.event) < metric_.placeOf(kept[room - 1].scores)) {
        keepModel(folder_.keptForAverage(state_.step), scored, predictions);
        for (kept = modelsToAverage(folder_, metric_, job_.scoresFingerprint); kept.size() > room;
             kept.pop_back()) {
            if (train::holdsOnlyModel(kept.back().folder)) {
                fs::remove_all(kept.back().folder);
            }
        }
    }
}

bool RunRecorder::stopsEarly() {
    const bool stops = hasStalled(state_.logHistory, job_.options);
    if (stops) {
        events_.info(fmt::format("Stopping early at step {}: the {} has not improved in {}.", state_.step,
                                 metric_.name(),
                                 countOf(job_.options.integer("early_stopping_patience"), "evaluation")));
    }
    return stops;
}

void RunRecorder::concludeSelfTraining() {
    std::vector<train::EvalEvent> plain;
    for (const Json& row : state_.logHistory) {
        if (const int64_t step = row.value("step", 0);
            row.contains("eval_" + metric_.name()) && competes(step) && step <= stepsPerRound()) {
            plain.push_back(row.get<train::EvalEvent>());
        }
    }
    if (!best_ || best_->step <= stepsPerRound() || plain.empty()) {
        events_.info("Self-training has not helped on the held-out clips, so the plain model stays.");
        return;
    }
    const train::EvalEvent before = std::ranges::min(
        plain, {}, [this](const train::EvalEvent& scores) { return metric_.placeOf(scores); });
    events_.info(fmt::format("Self-training took the held-out clips from {} to {}.",
                             train::describeScores(before), train::describeScores(*best_)));
}

void RunRecorder::saveCheckpoint(std::vector<int64_t> adamSteps, const train::EngineSettings& engine,
                                 const train::LossScale& lossScale,
                                 const std::function<void(const fs::path& folder)>& saveState) {
    state_.engine = engine;
    state_.lossScale = lossScale;
    state_.adamSteps = std::move(adamSteps);
    state_.runtime = runtime();
    const fs::path staged = stageModel(saveWeights_);
    saveState(staged);
    writeTrainerState(staged);
    train::writeTrainingState(staged, state_);
    train::abandonCheckpoint(folder_, state_.step);
    publishing_ = std::async(std::launch::async, [this, staged, step = state_.step] {
        const fs::path checkpoint = folder_.checkpoint(step);
        train::publishModel(staged, checkpoint);
        events_.write(train::CheckpointEvent{step, checkpoint.filename()});
        if (job_.options.has("save_total_limit") && job_.options.integer("save_total_limit") > 0) {
            train::removeOldCheckpoints(folder_, step, job_.options.integer("save_total_limit"));
        }
    });
}

void RunRecorder::awaitCheckpoint() {
    if (publishing_.valid()) {
        beginActivity("waiting for a checkpoint to reach the disk");
        publishing_.get();
    }
}

void RunRecorder::saveFinalModel() {
    const fs::path staged = stageModel(saveWeights_);
    // The scores beside the final model must not be those of the model that it replaces.
    std::vector<fs::path> stale = {folder_.evalResults(), folder_.testResults(), folder_.testPredictions(),
                                   eval::logitsFileOf(folder_.testPredictions())};
    if (results_.value("step", Json()) != state_.step) {
        stale.insert(stale.end(), {folder_.predictions(), eval::logitsFileOf(folder_.predictions())});
    }
    for (const fs::path& file : stale) {
        fs::remove(file);
    }
    speech::moveModelFiles(staged, folder_.root());
    writeTrainResults();
}

RunRecorder::FinalModel RunRecorder::chooseFinalModel() {
    std::vector<KeptModel> kept = modelsToAverage(folder_, metric_, job_.scoresFingerprint);
    kept.resize(std::min<size_t>(kept.size(), job_.options.integer("average_best")));
    if (!kept.empty()) {
        std::vector<std::unique_ptr<speech::WeightStore>> stores;
        std::set<int64_t> steps;
        for (const KeptModel& model : kept) {
            stores.push_back(speech::openModelWeights(model.folder));
            steps.insert(model.scores.step);
        }
        const speech::WeightMean mean(std::move(stores));
        speech::moveModelFiles(
            stageModel([&](const fs::path& file) { speech::writeSafetensors(file, mean); }), folder_.root());
        events_.info(
            fmt::format("The final model is the mean of those from steps {}.", fmt::join(steps, ", ")));
        return FinalModel::Average;
    }
    // The last round of self-training is often the one that did not help.
    if (!best_ || (!job_.options.flag("load_best_model_at_end") && job_.unlabeled.empty())) {
        return FinalModel::Last;
    }
    // With its own scores and predictions.
    fs::remove_all(folder_.staging());
    train::copyModel(folder_.best(), folder_.staging());
    speech::moveModelFiles(folder_.staging(), folder_.root());
    results_ = readJsonObject(folder_.evalResults());
    modelStep_ = best_->step;
    events_.info(fmt::format("The final model is the best one, from step {}.", best_->step));
    return FinalModel::Best;
}

void RunRecorder::finish() {
    if (!results_.empty()) {
        writeJson(folder_.evalResults(), results_);
    }
    if (job_.train.empty()) {
        return;
    }
    writeTrainResults();
    Json results = fs::exists(folder_.testResults()) ? readJsonObject(folder_.testResults()) : Json::object();
    results.update(results_);
    for (const fs::path& card : {folder_.modelCard(), folder_.spareModelCard()}) {
        if (!fs::exists(fs::symlink_status(card)) || train::isOwnPage(card)) {
            writeFileAtomically(card, train::withChecksum(modelCardOf(job_, state_, results)));
            return;
        }
        events_.warning(fmt::format(
            "{} is yours and is kept, so any scores in it are not this model's.{}", card.filename().string(),
            card == folder_.modelCard() ? " The new model card goes to README.new.md." : ""));
    }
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

fs::path RunRecorder::stageModel(const TensorSaver& saveWeights) {
    awaitCheckpoint();
    fs::path staged = folder_.staging();
    fs::remove_all(staged);
    fs::create_directory(staged);
    job_.model.save(staged);
    saveWeights(staged / speech::kWeightsFile);
    train::Ledger(folder_.root()).add(staged / speech::kWeightsFile, train::Writer::Training);
    if (!job_.model.language.empty() && job_.config().adapterSize > 0) {
        speech::writeAdapterFile(staged, job_.model.language);
    }
    return staged;
}

void RunRecorder::writeTrainerState(const fs::path& folder) const {
    // Only keys that HF knows: it rejects others.
    writeJson(train::RunFolder(folder).trainerState(),
              {{"global_step", state_.step},
               {"epoch", state_.epoch},
               {"max_steps", state_.totalSteps},
               {"best_metric", best_ ? Json(metric_.valueOf(*best_)) : Json()},
               {"best_global_step", best_ ? Json(best_->step) : Json()},
               {"best_model_checkpoint", best_ ? Json(folder_.best().string()) : Json()},
               {"log_history", state_.logHistory}});
}

}  // namespace wavtune::launch
