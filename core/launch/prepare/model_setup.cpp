#include "core/launch/prepare/model_setup.h"

#include "core/base/error.h"
#include "core/data/hub/hub_cache.h"
#include "core/launch/hf/recipes.h"
#include "core/launch/results/model_ranking.h"
#include "core/speech/network/initial_weights.h"
#include "core/speech/network/model_config.h"
#include "core/speech/network/model_description.h"
#include "core/speech/wav2vec2/adapter_files.h"
#include "core/train/batching/augmentation.h"
#include "core/train/schedule/step_schedule.h"

namespace wavtune {
namespace {

std::optional<fs::path> modelAtHand(const ModelSource& source) {
    if (isHubModelName(source.nameOrPath) && !fs::exists(source.nameOrPath)) {
        return HubCache(HubSettings(source).cache, source.nameOrPath).findUsable(source.revision);
    }
    SilentReporter unheard;
    return fetchModel(source, unheard);
}

constexpr int64_t kUsualAdapterSize = 16;

void refuseOptionsOfOtherTasks(const Options& options) {
    for (const Task& task : tasks()) {
        for (const std::string_view name : task.ownOptions) {
            if (&task != &taskOf(options) && options.value(name) != requireOption(name).fallback &&
                options.value(name) != false) {
                throw InputError("--{} is for --task {}; leave it out, or choose that task", name, task.name);
            }
        }
    }
}

/// Replaces those of HF's defaults that do harm. A resumed run of 0.1.0 or of HF's Trainer keeps its own.
void takeOwnDefaults(Job& job) {
    Options& options = job.options;
    if (followsRecipe(options) || (job.resumes && job.state.fixedOptions.is_null())) {
        return;
    }
    takeTaskDefaults(options);
    // HF's minimum of two masks would hide most of a short clip.
    if (!job.resumes && !options.has("mask_time_min_masks")) {
        options.set("mask_time_min_masks", 0);
    }
}

bool hasAdapters(const Json& config) {
    return ModelConfig(config, "the model's config").adapterSize > 0;
}

void addAdapters(const Options& options, Json& config) {
    if (options.has("adapter_attn_dim")) {
        config["adapter_attn_dim"] = options.value("adapter_attn_dim");
    } else if (!options.flag("train_adapters")) {
        return;
    } else if (config.value("adapter_attn_dim", Json()).is_null()) {
        config["adapter_attn_dim"] = kUsualAdapterSize;
    }
    if (!hasAdapters(config)) {
        throw InputError(
            "only a wav2vec2 or HuBERT with do_stable_layer_norm, such as MMS or XLS-R, can have adapters; "
            "use --lora_rank instead of --train_adapters and --adapter_attn_dim");
    }
}

}  // namespace

ModelSource modelSourceOf(const Options& options) {
    return {options.text("model_name_or_path"), options.text("model_revision"), options.text("cache_dir"),
            options.text("token"), options.text("target_language")};
}

ModelFacts inspectModel(const ModelSource& source) {
    const std::optional<fs::path> folder = modelAtHand(source);
    if (!folder) {
        return {};
    }
    Json config = ModelDescription::load(*folder).config;
    const ModelConfig checked(config, *folder / "config.json");
    if (!speaksLanguage(*folder, *folder, source.language)) {
        return {*folder, std::move(config)};
    }
    return {*folder, std::move(config),
            Vocabulary::load(*folder, storedHeadRows(*openWeightsFor(*folder, source.language)),
                             source.language)};
}

bool followsRecipe(const Options& options) {
    return findRecipe(options.text("recipe")) != nullptr;
}

void takeTaskDefaults(Options& options) {
    if (followsRecipe(options)) {
        return;
    }
    const Task& task = taskOf(options);
    for (const auto& [name, value] : task.defaults.items()) {
        const std::string_view rival = requireOption(name).outrankedBy;
        if (options.isUntouched(name) && options.isUntouched(rival)) {
            options.set(name, value);
        }
    }
    if (task.leastUpdates > 0 && options.isUntouched("num_train_epochs") &&
        options.isUntouched("max_steps")) {
        options.set("max_steps", 0);  // settleLength replaces it once the data has been read.
    }
}

void settleLength(Options& options, const BatchPlan& plan, const std::vector<double>& durations) {
    const RunSettings settings(options);
    if (settings.task.leastUpdates > 0 && !followsRecipe(options) && options.integer("max_steps") == 0) {
        const Sampler sampler(plan, Augmentation(settings.augmentation).croppedSeconds(durations));
        options.set("max_steps", std::max(settings.task.leastUpdates,
                                          StepSchedule(settings, sampler.updatesPerEpoch()).totalSteps()));
    }
}

void adaptConfig(const Options& options, Json& config, bool trains) {
    if (const Task& task = taskOf(options); &task != &taskOfModel(config)) {
        config.erase("id2label");
        config.erase("label2id");
        config["architectures"] = {task.hfClassSuffix};  // Saving adds the family's name.
        if (!followsRecipe(options)) {
            config.update(task.newHeadConfig);
        }
    }
    if (!trains || config.value("apply_spec_augment", Json(true)) == false) {
        config.update({{"apply_spec_augment", true}, {"mask_time_prob", 0.0}, {"mask_feature_prob", 0.0}});
    }
    if (!trains) {
        return;
    }
    refuseOptionsOfOtherTasks(options);
    for (const OptionSpec& spec : optionTable()) {
        const bool isKey = spec.group == OptionGroup::Regularisation ||
                           spec.name == "use_weighted_layer_sum" || spec.name == "ctc_loss_reduction";
        if (isKey && options.has(spec.name) && options.value(spec.name) != "model") {
            config[std::string(spec.name)] = options.value(spec.name);
        }
    }
    addAdapters(options, config);
    config[kLowRankKey] = options.value("lora_rank");
    config[kLowRankAlphaKey] = options.value("lora_alpha");
    config[kLabelSmoothingKey] = options.value("label_smoothing_factor");
    if (const int64_t layers = ModelConfig(config, "the model's config").layers;
        options.integer("freeze_layers") > layers) {
        throw InputError("--freeze_layers is {}, and the model has only {}", options.integer("freeze_layers"),
                         layers);
    }
}

void adaptModel(Job& job, bool trains) {
    Options& options = job.options;
    Json& config = job.model.config;
    const std::string_view ownTask = taskOfModel(config).name;
    if (job.resumes && options.text("task") != ownTask) {
        throw InputError("{} is from a run with --task {}; give that too", job.weightsFolder, ownTask);
    }
    if (!trains && !options.isGiven("task")) {
        options.set("task", ownTask);
    }
    if (trains) {
        takeOwnDefaults(job);
    }
    const Metric checked(options);
    const bool hadAdapters = job.config().adapterSize > 0;
    adaptConfig(options, config, trains);
    if (options.text("ctc_loss_reduction") == "model") {
        config["ctc_loss_reduction"] = config.value("ctc_loss_reduction", Json()) == "mean" ? "mean" : "sum";
        options.set("ctc_loss_reduction", config["ctc_loss_reduction"]);
    }
    job.model.language = options.text("target_language");
    const bool startsAfresh = trains && options.flag("train_adapters") && !options.flag("keep_adapters");
    job.renewsAdapters = !job.resumes && hasAdapters(config) && (startsAfresh || !hadAdapters);
    for (const OptionSpec& spec : optionTable()) {
        if (trains && spec.group == OptionGroup::Regularisation && !options.has(spec.name)) {
            options.set(spec.name, config.value(std::string(spec.name), Json()));
        }
    }
}

std::optional<Vocabulary> startingVocabularyOf(const fs::path& weightsFolder, const fs::path& tokenizerFolder,
                                               const Options& options) {
    const std::string language = options.text("target_language");
    if (speaksLanguage(weightsFolder, tokenizerFolder, language)) {
        return Vocabulary::load(tokenizerFolder, storedHeadRows(*openWeightsFor(weightsFolder, language)),
                                language);
    }
    if (!options.flag("do_train")) {
        throw InputError("{} has no vocabulary and {} for the language {}; choose another --target_language",
                         options.text("model_name_or_path"), adapterFileNames(language).front(), language);
    }
    return std::nullopt;
}

void requireTrainedHead(const Job& job) {
    const Task& task = *job.config().task;
    if (!storedHeadRows(*openWeightsFor(job.weightsFolder, job.model.language), task.headName)) {
        throw InputError("{} has no {}; fine-tune it first with `wavtune train`",
                         job.options.text("model_name_or_path"), task.headTitle);
    }
}

}  // namespace wavtune
