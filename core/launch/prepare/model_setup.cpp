#include "core/launch/prepare/model_setup.h"

#include "core/base/error.h"
#include "core/data/hub/hub_cache.h"
#include "core/launch/hf/recipes.h"
#include "core/launch/results/model_ranking.h"
#include "core/speech/model_files.h"
#include "core/speech/network/initial_weights.h"
#include "core/speech/network/model_config.h"
#include "core/speech/network/model_description.h"
#include "core/speech/omnilingual/omnilingual.h"
#include "core/speech/wav2vec2/adapter_files.h"
#include "core/train/batching/augmentation.h"
#include "core/train/schedule/step_schedule.h"

namespace wavtune::launch {
namespace {

std::optional<fs::path> modelAtHand(const data::ModelSource& source) {
    if (data::isHubModelName(source.nameOrPath) && !fs::exists(source.nameOrPath)) {
        return data::HubCache(data::HubSettings(source).cache, source.nameOrPath).findUsable(source.revision);
    }
    SilentReporter unheard;
    return data::fetchModel(source, unheard);
}

constexpr int64_t kUsualAdapterSize = 16;

void refuseOptionsOfOtherTasks(const config::Options& options) {
    for (const config::Task& task : config::tasks()) {
        for (const std::string_view name : task.ownOptions) {
            if (&task != &config::taskOf(options) &&
                options.value(name) != config::requireOption(name).fallback && options.value(name) != false) {
                throw InputError("--{} is for --task {}; leave it out, or choose that task", name, task.name);
            }
        }
    }
}

/// Replaces those of HF's defaults that do harm. A resumed run of 0.1.0 or of HF's Trainer keeps its own.
void takeOwnDefaults(Job& job) {
    config::Options& options = job.options;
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
    return speech::ModelConfig(config, "the model's config").adapterSize > 0;
}

void addAdapters(const config::Options& options, Json& config) {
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

data::ModelSource modelSourceOf(const config::Options& options) {
    return {options.text("model_name_or_path"), options.text("model_revision"), options.text("cache_dir"),
            options.text("token"), options.text("target_language")};
}

ModelFacts inspectModel(const data::ModelSource& source) {
    const std::optional<fs::path> folder = modelAtHand(source);
    if (!folder) {
        return {};
    }
    Json config = speech::describeModel(*folder).config;
    const speech::ModelConfig checked(config, *folder / "config.json");
    if (!speech::speaksLanguage(*folder, *folder, source.language)) {
        return {*folder, std::move(config)};
    }
    return {*folder, std::move(config), speech::loadVocabulary(*folder, *folder, source.language)};
}

bool followsRecipe(const config::Options& options) {
    return findRecipe(options.text("recipe")) != nullptr;
}

void takeTaskDefaults(config::Options& options) {
    if (followsRecipe(options)) {
        return;
    }
    const config::Task& task = config::taskOf(options);
    for (const auto& [name, value] : task.defaults.items()) {
        const std::string_view rival = config::requireOption(name).outrankedBy;
        if (options.isUntouched(name) && options.isUntouched(rival)) {
            options.set(name, value);
        }
    }
    if (task.leastUpdates > 0 && options.isUntouched("num_train_epochs") &&
        options.isUntouched("max_steps")) {
        options.set("max_steps", 0);  // settleLength replaces it once the data has been read.
    }
}

void settleLength(config::Options& options, const train::BatchPlan& plan,
                  const std::vector<double>& durations) {
    const config::RunSettings settings(options);
    if (settings.task.leastUpdates > 0 && !followsRecipe(options) && options.integer("max_steps") == 0) {
        const train::Sampler sampler(plan,
                                     train::Augmentation(settings.augmentation).croppedSeconds(durations));
        options.set("max_steps",
                    std::max(settings.task.leastUpdates,
                             train::StepSchedule(settings, sampler.updatesPerEpoch()).totalSteps()));
    }
}

void adaptConfig(const config::Options& options, Json& config, bool trains) {
    if (const config::Task& task = config::taskOf(options); &task != &config::taskOfModel(config)) {
        config.erase("id2label");
        config.erase("label2id");
        config.erase("add_adapter");                     // A classifier cannot have it.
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
    for (const config::OptionSpec& spec : config::optionTable()) {
        const bool isKey = spec.group == config::OptionGroup::Regularisation ||
                           spec.name == "use_weighted_layer_sum" || spec.name == "ctc_loss_reduction" ||
                           spec.name == "add_adapter" || spec.name == speech::kConvHeadKey;
        if (isKey && options.has(spec.name) && options.value(spec.name) != "model") {
            config[std::string(spec.name)] = options.value(spec.name);
        }
    }
    addAdapters(options, config);
    config[speech::kLowRankKey] = options.value("lora_rank");
    config[speech::kLowRankAlphaKey] = options.value("lora_alpha");
    config[speech::kLabelSmoothingKey] = options.value("label_smoothing_factor");
    const int64_t layers = speech::ModelConfig(config, "the model's config").layers;
    const int64_t kept = options.has("keep_layers") ? options.integer("keep_layers") : layers;
    const int64_t frozen = options.integer("freeze_layers");
    if (kept > layers) {
        throw InputError("--keep_layers is {}, and the model has only {}", kept, layers);
    }
    if (frozen > kept) {
        throw InputError("--freeze_layers is {}, and the model has only {}", frozen, kept);
    }
    config["num_hidden_layers"] = kept;
    if (frozen > 0 && !options.flag("frozen_dropout")) {
        config.update(
            {{speech::kSteadyLayersKey, frozen}, {"mask_time_prob", 0.0}, {"mask_feature_prob", 0.0}});
    }
}

void adaptModel(Job& job, bool trains) {
    config::Options& options = job.options;
    Json& config = job.model.config;
    const std::string_view ownTask = config::taskOfModel(config).name;
    if (job.resumes && options.text("task") != ownTask) {
        throw InputError("{} is from a run with --task {}; give that too", job.weightsFolder, ownTask);
    }
    if (!trains && !options.isGiven("task")) {
        options.set("task", ownTask);
    }
    if (trains) {
        takeOwnDefaults(job);
        job.model.varianceEpsilon = speech::kHfVarianceEpsilon;  // As HF will run the saved model.
    }
    if (config.value(speech::omnilingual::kConfigKey, Json()) == true && !options.has("chunk_length_s")) {
        options.set("chunk_length_s", speech::omnilingual::kChunkSeconds);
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
    for (const config::OptionSpec& spec : config::optionTable()) {
        if (trains && spec.group == config::OptionGroup::Regularisation && !options.has(spec.name)) {
            options.set(spec.name, config.value(std::string(spec.name), Json()));
        }
    }
}

std::optional<speech::Vocabulary> startingVocabularyOf(const fs::path& weightsFolder,
                                                       const fs::path& tokenizerFolder,
                                                       const config::Options& options) {
    const std::string language = options.text("target_language");
    if (speech::speaksLanguage(weightsFolder, tokenizerFolder, language)) {
        return speech::loadVocabulary(weightsFolder, tokenizerFolder, language);
    }
    if (!options.flag("do_train")) {
        throw InputError("{} has no vocabulary and {} for the language {}; choose another --target_language",
                         options.text("model_name_or_path"), speech::adapterFileNames(language).front(),
                         language);
    }
    return std::nullopt;
}

void requireTrainedHead(const Job& job) {
    const config::Task& task = *job.config().task;
    if (!speech::storedHeadRows(*speech::openWeightsFor(job.weightsFolder, job.model.language),
                                task.headName)) {
        throw InputError("{} has no {}; fine-tune it first with `wavtune train`",
                         job.options.text("model_name_or_path"), task.headTitle);
    }
}

}  // namespace wavtune::launch
