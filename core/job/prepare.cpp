#include "core/job/prepare.h"

#include <numeric>

#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/hub/model_source.h"
#include "core/job/job_data.h"
#include "core/job/job_decoding.h"
#include "core/job/job_plan.h"
#include "core/job/run_start.h"
#include "core/job/schedule.h"
#include "core/text/labelling.h"

namespace wavtune {
namespace {

/// Attention grows with the square of a clip's length, and the models were trained on much shorter ones.
constexpr double kLongClipSeconds = 120;

void requireOptionSet(const Options& options, std::string_view name) {
    if (!options.has(name)) {
        throw InputError("--{} is required. {}", name, requireOption(name).help);
    }
}

void loadStartingModel(Job& job, Reporter& reporter) {
    const Options& options = job.options;
    requireOptionSet(options, "model_name_or_path");
    job.weightsFolder =
        fetchModel({options.text("model_name_or_path"), options.text("model_revision"),
                    options.text("cache_dir"), options.text("token"), wantsOwnLanguageModel(options)},
                   reporter);
    job.model = ModelDescription::load(job.weightsFolder);
    job.config();  // Names an unsupported model before its weights are blamed.
    job.state.startingVocabulary = Vocabulary::load(job.weightsFolder, storedHeadRows(job.weightsFolder));
}

void applyRegularisation(Options& options, Json& config, bool trains) {
    const bool masksAllowed = trains && config.value("apply_spec_augment", Json(true)) != false;
    if (!masksAllowed) {
        config.update({{"apply_spec_augment", true}, {"mask_time_prob", 0.0}, {"mask_feature_prob", 0.0}});
    }
    if (!trains) {
        return;
    }
    config["ctc_loss_reduction"] = options.value("ctc_loss_reduction");
    overrideRegularisation(options, config);
    for (const OptionSpec& spec : optionTable()) {
        if (spec.group == OptionGroup::Regularisation && !options.has(spec.name)) {
            options.set(spec.name, config.value(std::string(spec.name), Json()));
        }
    }
}

void chooseLabels(Job& job, std::vector<Clip>& train, std::vector<Clip>& eval, Reporter& reporter) {
    const Options& options = job.options;
    Labelling labelling =
        prepareLabels(job.state.startingVocabulary, train, eval, labelSettingsOf(options), reporter);
    if (labelling.isWrittenWithoutSpaces && !eval.empty()) {
        reporter.info("The text is written without spaces, so go by CER: WER counts whole phrases.");
        if (!options.has("metric_for_best_model")) {
            job.options.set("metric_for_best_model", "cer");
        }
    }
    job.model.vocabulary = std::move(labelling.vocabulary);
    job.headRows = std::move(labelling.headRows);
    if (job.resumes) {
        std::iota(job.headRows.begin(), job.headRows.end(), 0);
    }
    job.model.config["vocab_size"] = job.model.vocabulary.size();
    job.model.config["pad_token_id"] = job.model.vocabulary.blank();
    if (train.empty() && !storedHeadRows(job.weightsFolder)) {
        throw InputError(
            "{} has no CTC head, so it cannot transcribe; fine-tune it first with `wavtune train`",
            options.text("model_name_or_path"));
    }
}

void warnOfLongClips(const std::vector<Clip>& clips, Reporter& reporter) {
    const auto longest = std::ranges::max_element(clips, {}, &Clip::duration);
    if (longest != clips.end() && longest->duration > kLongClipSeconds) {
        reporter.warning(
            fmt::format("{} lasts {} and is heard in one piece, which is slow and less accurate. "
                        "Cut it into parts of up to 30 s.",
                        longest->audio, formatDuration(longest->duration)));
    }
}

void readData(Job& job, bool trains, Reporter& reporter) {
    JobData data = readJobData(jobSourcesFor(job.options, trains, reporter), reporter);
    selectClips(data, job.options, reporter);
    Dataset train = trains ? std::move(data.train) : Dataset();
    Dataset& eval = data.eval;
    chooseLabels(job, train.clips, eval.clips, reporter);
    if (trains && data.sources.train) {
        setAsideUnalignable(train, job.model.vocabulary, job.config());
        requireClips(*data.sources.train, train);
        reportDataset(DataRole::Training, train, reporter);
    }
    if (!eval.clips.empty()) {
        reportDataset(DataRole::Evaluation, eval, reporter);
        warnOfLongClips(eval.clips, reporter);
    }
    job.setAside = std::move(train.problems);
    job.setAside.insert(job.setAside.end(), eval.problems.begin(), eval.problems.end());
    job.train = std::move(train.clips);
    job.eval = std::move(eval.clips);
}

void planTraining(Job& job, Reporter& reporter) {
    TrainingState& state = job.state;
    const BatchPlan asked = batchPlanOf(job.options, std::ssize(job.devices));
    if (!job.resumes) {
        state.plan = asked;
        state.dataFingerprint = fingerprintOf(job.train, job.model.vocabulary);
    } else if (state.dataFingerprint != fingerprintOf(job.train, job.model.vocabulary)) {
        throw InputError(
            "the training data or its text options have changed since {0} was written; restore them, or "
            "start a new run with --model_name_or_path {0}",
            job.weightsFolder);
    } else if (state.plan != asked) {
        reporter.info(
            "The run keeps its first batch size, order and seed, whatever the options and devices are now.");
    }
    const Schedule schedule(job.options, Sampler(state.plan, durationsOf(job.train)).updatesPerEpoch());
    if (schedule.totalSteps() < std::max<int64_t>(state.step, 1)) {
        throw InputError(
            "the run would end at step {}, and it starts after step {}; raise --max_steps or "
            "--num_train_epochs",
            schedule.totalSteps(), state.step);
    }
    state.totalSteps = schedule.totalSteps();
    reporter.info(
        fmt::format("Plan: {} of {} ({:.3g} epochs) on {}.", countOf(state.totalSteps, "update"),
                    state.plan.clipsPerUpdate > 0 ? countOf(state.plan.clipsPerUpdate, "clip")
                                                  : "about " + formatDuration(state.plan.secondsPerUpdate),
                    schedule.epochAt(state.totalSteps), countOf(std::ssize(job.devices), "device")));
    if (schedule.warmupSteps() > state.totalSteps) {
        reporter.warning(
            "The warm-up is longer than the run, so the learning rate never reaches its peak. "
            "Lower --warmup_steps.");
    }
}

}  // namespace

Job prepareJob(Options options, Reporter& reporter) {
    const bool hasTrainingData = options.has("train_file") || options.has("dataset_name");
    const bool trains =
        options.has("do_train") ? options.flag("do_train") : hasTrainingData || !options.flag("do_eval");
    options.set("do_train", trains);
    if (trains && !hasTrainingData) {
        throw InputError("there is no training data; give --train_file or --dataset_name");
    }
    requireOptionSet(options, "output_dir");
    checkOutputFolder(options);

    Job job{.options = std::move(options)};
    job.devices = resolveDevices(job.options.text("devices"), reporter);
    if (const auto checkpoint = trains ? checkpointToResume(job.options, reporter) : std::nullopt) {
        job.resumes = true;
        job.weightsFolder = *checkpoint;
        job.model = ModelDescription::load(*checkpoint);
        job.state = readTrainingState(*checkpoint);
    } else {
        loadStartingModel(job, reporter);
    }
    applyRegularisation(job.options, job.model.config, trains);
    readData(job, trains, reporter);
    reporter.info(job.initialWeights().summary());
    checkDecoding(job, reporter);
    if (trains) {
        planTraining(job, reporter);
    }
    planMemory(job, reporter);
    job.options.set("token", nullptr);
    return job;
}

void prepareModelForListening(Job& job, Reporter& reporter) {
    loadStartingModel(job, reporter);
    applyRegularisation(job.options, job.model.config, false);
    chooseLabels(job, job.train, job.eval, reporter);
    checkDecoding(job, reporter);
}

Job prepareTranscription(const Options& options, const std::vector<std::string>& audioFiles,
                         Reporter& reporter) {
    Job job{.options = options};
    for (const std::string& file : audioFiles) {
        job.eval.push_back({.audio = fs::absolute(file), .duration = probeAudio(file).seconds, .file = file});
    }
    warnOfLongClips(job.eval, reporter);
    job.devices = resolveDevices(options.text("devices"), reporter);
    job.devices.resize(std::min(job.devices.size(), job.eval.size()));
    prepareModelForListening(job, reporter);
    planMemory(job, reporter);
    return job;
}

}  // namespace wavtune
