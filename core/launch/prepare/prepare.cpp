#include "core/launch/prepare/prepare.h"

#include <numeric>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/data/labelling/labelling.h"
#include "core/launch/control/run_start.h"
#include "core/launch/job/classes.h"
#include "core/launch/job/job_decoding.h"
#include "core/launch/job/pseudo_labels.h"
#include "core/launch/prepare/fixed_settings.h"
#include "core/launch/prepare/hf_checkpoint.h"
#include "core/launch/prepare/hf_checks.h"
#include "core/launch/prepare/job_data.h"
#include "core/launch/prepare/job_plan.h"
#include "core/launch/prepare/model_setup.h"
#include "core/launch/prepare/other_sets.h"
#include "core/launch/prepare/unlabeled_clips.h"
#include "core/launch/results/held_out_clips.h"
#include "core/launch/results/model_ranking.h"
#include "core/launch/results/trained_clips.h"
#include "core/speech/model_files.h"
#include "core/speech/omnilingual/omnilingual.h"
#include "core/train/batching/augmentation.h"
#include "core/train/batching/chunks.h"
#include "core/train/schedule/step_schedule.h"

namespace wavtune::launch {
namespace {

void loadStartingModel(Job& job, Reporter& reporter) {
    const config::Options& options = job.options;
    options.require("model_name_or_path");
    data::ModelSource source = modelSourceOf(options);
    source.withLanguageModel = job.settings().decoding.takesOwnLanguageModel();
    job.weightsFolder = data::fetchModel(source, reporter);
    job.model = speech::describeModel(job.weightsFolder);
    job.config();  // Names an unsupported model before its weights are blamed.
    job.startingVocabulary = startingVocabularyOf(job.weightsFolder, job.weightsFolder, options);
    if (job.startingVocabulary && speech::omnilingual::isWholeVocabulary(*job.startingVocabulary)) {
        job.model.config[speech::omnilingual::kConfigKey] = true;  // Only this tells a community's copy.
    }
    takeOtherTokenizer(job);
}

void loadCheckpoint(Job& job, const fs::path& checkpoint, Reporter& reporter) {
    job.resumes = true;
    job.weightsFolder = checkpoint;
    job.model = speech::ModelDescription::load(checkpoint);
    if (train::isHfCheckpoint(checkpoint)) {
        adoptHfCheckpoint(job);
    } else {
        job.state = train::readTrainingState(checkpoint);
        restoreFixedSettings(job, reporter);
        job.startingVocabulary = speech::loadVocabulary(checkpoint, checkpoint, "");
    }
}

/// A resumed run has its vocabulary and its spelling. A text option that has changed alters its fingerprint.
config::LabelSettings labelSettingsOf(const Job& job) {
    config::LabelSettings settings = job.settings().labels;
    if (job.resumes && job.startingVocabulary && !train::isHfCheckpoint(job.weightsFolder)) {
        settings.ignoresUncovered = settings.ignoresUncovered && settings.vocab == "keep";
        settings.vocab = "keep";
        settings.letterCase.clear();
        settings.phonemes = settings.phonemes.value_or(job.startingVocabulary->hasPhonemes());
        settings.keepsSpelling = true;
    } else if (const auto& named = job.startingVocabulary;
               named && job.options.has("tokenizer_name_or_path") && settings.letterCase.empty() &&
               !named->lowerCaseText() && named->letterCase() != speech::LetterCase::Mixed) {
        // Whoever names a tokenizer wants its very tokens.
        settings.letterCase = named->letterCase() == speech::LetterCase::Upper ? "upper" : "lower";
    }
    return settings;
}

void chooseLabels(Job& job, std::vector<data::Clip>& train, std::vector<data::Clip>& eval,
                  Reporter& reporter) {
    const config::Options& options = job.options;
    if (train.empty()) {
        requireTrainedHead(job);
    }
    if (config::taskOf(job.options).target == config::Target::Label) {
        chooseClasses(job, train, eval, reporter);
        return;
    }
    data::Labelling labelling =
        data::prepareLabels(job.startingVocabulary, train, eval, labelSettingsOf(job), reporter);
    if (labelling.isWrittenWithoutSpaces && !eval.empty()) {
        reporter.info("The text is written without spaces, so go by CER: WER counts whole phrases.");
        if (!options.has("metric_for_best_model")) {
            job.options.set("metric_for_best_model", "cer");
        }
    }
    job.model.vocabulary = std::move(labelling.vocabulary);
    job.headRows = std::move(labelling.headRows);
    matchHeadToOtherTokenizer(job);
    if (job.resumes) {
        std::iota(job.headRows.begin(), job.headRows.end(), 0);
    } else if (job.renewsAdapters && options.flag("train_adapters") && !options.flag("keep_adapters")) {
        std::ranges::fill(job.headRows, -1);
    }
    job.model.config["vocab_size"] = job.model.vocabulary.size();
    job.model.config["pad_token_id"] = job.model.vocabulary.blank();
    if (!followsRecipe(options)) {
        job.model.config[speech::kFavouredClassKey] = job.model.vocabulary.blank();
    }
}

/// A resumed run goes on with the clips that it had, whatever is scored now.
JobData selectJobData(Job& job, bool trains, Reporter& reporter) {
    if (job.resumes && !job.state.leftOutClips && !train::isHfCheckpoint(job.weightsFolder)) {
        // Release 0.1.0 wrote it, and kept no clips apart.
        job.options.set("train_on_all_clips", true);
        job.options.set("choose_on_test_data", true);
        job.options.set("folder_names_as_text", true);
    }
    JobData data = readJobData(jobSourcesFor(job.options, trains, reporter), reporter);
    if (job.resumes) {
        keepAsideAsBefore(train::RunFolder(fs::path(job.weightsFolder).parent_path()).setAside(), data.train);
    }
    data.leftOut = job.state.leftOutClips;
    selectClips(data, job.options, reporter);
    data.sources.settle(job.options);
    job.state.leftOutClips = data.leftOut;
    return data;
}

void readData(Job& job, bool trains, Reporter& reporter) {
    JobData data = selectJobData(job, trains, reporter);
    if (!trains) {
        data.train = {};
    }
    data::Dataset& train = data.train;
    data::Dataset& eval = data.eval;
    chooseLabels(job, train.clips, eval.clips, reporter);
    setAsideUnscorable(data);
    if (trains && data.sources.train) {
        setAsideUnalignable(train, job.model.vocabulary, job.config());
        requireClips(*data.sources.train, train);
        if (const std::string reason = job.resumes ? "" : whyMostlySetAside(data, job.options);
            !reason.empty()) {
            throw InputError("{}", reason);
        }
        reportDataset("Training data", train, reporter);
    }
    if (!eval.clips.empty()) {
        reportDataset("Evaluation data", eval, reporter);
    }
    job.setAside = std::move(train.problems);
    job.setAside.insert(job.setAside.end(), eval.problems.begin(), eval.problems.end());
    job.train = std::move(train.clips);
    job.eval = std::move(eval.clips);
    addOtherSets(job, std::move(data.others), reporter);
    markTrainedClips(job, job.weightsFolder, reporter);
    job.noises = trains ? train::listNoises(job.settings().augmentation) : std::vector<data::Clip>();
}

/// `holdsOutUnasked` is whether clips were held out because the evaluation data is test data.
void planTraining(Job& job, bool holdsOutUnasked, Reporter& reporter) {
    train::TrainingState& state = job.state;
    const bool isTakenOver = job.resumes && train::isHfCheckpoint(job.weightsFolder);
    if (isTakenOver) {
        adoptHfOptimizer(job, reporter);
    }
    if (job.resumes && state.adamSteps.size() != speech::layOutNetwork(job.config()).size()) {
        throw InputError(
            "{0} has the optimizer's state of another network; give that run's --lora_rank and adapter "
            "options, or start a new run with --model_name_or_path {0}",
            job.weightsFolder);
    }
    if (job.eval.empty() &&
        job.options.integer("average_best") + job.options.integer("early_stopping_patience") > 0) {
        throw InputError(
            "--average_best and --early_stopping_patience go by scores; give --eval_file or --eval_holdout");
    }
    if (!job.resumes || isTakenOver) {
        fixSettings(job);
    } else {
        requireSameTrainingData(job, holdsOutUnasked);
    }
    // Before its first checkpoint, only a run's best model tells what it was trained on.
    if (const auto run = runToResume(job.options);
        run && run->root() == job.folder().root() && !job.resumes && holdsBestOfOtherData(job)) {
        throw InputError(
            "the training data or its text options have changed since {} was written; restore them, or start "
            "again with --overwrite_output_dir instead of resuming",
            run->best().string());
    }
    job.scoresFingerprint = scoresFingerprintOf(job);
    settleLength(job.options, state.plan, durationsOf(job.train));
    const config::RunSettings settings = job.settings();
    const train::Sampler sampler(
        state.plan, train::Augmentation(settings.augmentation).croppedSeconds(durationsOf(job.train)));
    const train::StepSchedule schedule(settings, sampler.updatesPerEpoch());
    if (schedule.totalSteps() < std::max<int64_t>(state.step, 1)) {
        throw InputError(
            "the run would end at step {}, and it starts after step {}; raise --max_steps or "
            "--num_train_epochs",
            schedule.totalSteps(), state.step);
    }
    state.totalSteps = schedule.totalSteps();
    checkScheduledLength(job.options, schedule.stepsPerRound(), reporter);
    if (settings.steps.selfTrainingRounds > 0) {
        const double roundSeconds = schedule.epochAt(schedule.stepsPerRound()) * secondsOf(job.train);
        job.unlabeled = unlabeledClipsOf(job, kPseudoLabelledShare * roundSeconds, reporter);
        // On the few clips that can be held out, the CER is far steadier than the WER.
        if (!job.options.has("metric_for_best_model")) {
            job.options.set("metric_for_best_model", "cer");
        }
    }
    reporter.info(
        fmt::format("Plan: {} of {} ({:.3g} epochs) on {}.", countOf(schedule.stepsPerRound(), "update"),
                    state.plan.clipsPerUpdate > 0 ? countOf(state.plan.clipsPerUpdate, "clip")
                                                  : "about " + formatDuration(state.plan.secondsPerUpdate),
                    schedule.epochAt(schedule.stepsPerRound()), countOf(std::ssize(job.devices), "device")));
    if (!job.unlabeled.empty()) {
        reporter.info(fmt::format("Up to {} of self-training follow, each as long, while the score improves.",
                                  countOf(settings.steps.selfTrainingRounds, "round")));
    }
    if (schedule.warmupSteps() > schedule.stepsPerRound()) {
        reporter.warning(
            "The warm-up is longer than the run, so the learning rate never reaches its peak. "
            "Lower --warmup_steps.");
    }
}

/// Fetches the options' model for a job that trains nothing, and gives its clips their labels.
void prepareModelForInference(Job& job, Reporter& reporter) {
    loadStartingModel(job, reporter);
    adaptModel(job, /*trains=*/false);
    chooseLabels(job, job.train, job.eval, reporter);
    checkDecoding(job, reporter);
}

}  // namespace

Job prepareJob(config::Options options, Reporter& reporter) {
    const bool hasTrainingData = options.has("train_file") || options.has("dataset_name");
    const bool trains =
        options.has("do_train") ? options.flag("do_train") : hasTrainingData || !options.flag("do_eval");
    options.set("do_train", trains);
    if (trains && !hasTrainingData) {
        throw InputError("there is no training data; give --train_file or --dataset_name");
    }
    options.require("output_dir");
    checkOutputFolder(options);
    requireNoWriterElsewhere(train::RunFolder(options.text("output_dir")), reporter);

    Job job{.options = std::move(options)};
    chooseWorkers(job, reporter);
    if (const auto checkpoint = trains ? checkpointToResume(job.options, reporter) : std::nullopt) {
        loadCheckpoint(job, *checkpoint, reporter);
    } else {
        loadStartingModel(job, reporter);
        inheritHeldOutClips(train::homeOfModel(job.weightsFolder), job.options);
    }
    adaptModel(job, trains);
    const double askedHoldout = job.options.number("eval_holdout");
    readData(job, trains, reporter);
    reporter.info(job.initialWeights().summary());
    checkDecoding(job, reporter);
    if (trains) {
        planTraining(job, job.options.number("eval_holdout") > askedHoldout, reporter);
    }
    planMemory(job, reporter);
    job.options.set("token", nullptr);
    return job;
}

Job prepareTranscription(const config::Options& options, const std::vector<eval::Recording>& recordings,
                         Reporter& reporter) {
    Job job{.options = options};
    job.options.set("do_train", false);
    for (const eval::Recording& recording : recordings) {
        job.eval.push_back({.audio = fs::absolute(recording.file),
                            .duration = recording.seconds,
                            .file = recording.file.string()});
    }
    chooseWorkers(job, reporter);
    prepareModelForInference(job, reporter);
    job.devices.resize(std::min(job.devices.size(),
                                train::chunkSecondsOf(durationsOf(job.eval), job.settings().chunks).size()));
    planMemory(job, reporter);
    return job;
}

std::vector<std::optional<int64_t>> placesAmong(const std::vector<train::Prediction>& predictions,
                                                const Job& job) {
    std::vector<std::optional<int64_t>> places;
    int64_t next = 0;
    for (const data::Clip& clip : job.eval) {
        const bool isPredicted = next < std::ssize(predictions) && clip.audio == predictions[next].audio;
        places.push_back(isPredicted ? std::optional(next++) : std::nullopt);
    }
    return places;
}

}  // namespace wavtune::launch
