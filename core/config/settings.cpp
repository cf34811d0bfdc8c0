#include "core/config/settings.h"

#include "core/base/error.h"
#include "core/config/value_syntax.h"

namespace wavtune::config {
namespace {

/// Clips up to the longest that is trained on by default stay whole, so their results equal HF's.
constexpr double kLongestWholeSeconds = 60;
constexpr double kUsualChunkSeconds = 20;
constexpr double kUsualStrideShare = 0.1;

template <class T>
std::optional<T> ifSet(const Options& options, std::string_view name) {
    return options.has(name) && options.value(name) != "auto" ? std::optional(options.value(name).get<T>())
                                                              : std::nullopt;
}

template <class T>
std::optional<T> ifPositive(const Options& options, std::string_view name) {
    const std::optional<T> value = ifSet<T>(options, name);
    return value > 0 ? value : std::nullopt;
}

std::optional<bool> isChoice(const Options& options, std::string_view name, std::string_view choice) {
    const std::optional<std::string> chosen = ifSet<std::string>(options, name);
    return chosen ? std::optional(*chosen == choice) : std::nullopt;
}

/// As HF's run_asr.py defines them. Buckwalter spells Arabic with both cases, punctuation and `|`.
void applyOrthography(const std::string& orthography, LabelSettings& settings) {
    if (orthography == "timit" || orthography == "buckwalter") {
        settings.replacements.emplace_back("-= ");
    }
    if (orthography == "buckwalter") {
        settings.replacements.emplace_back("^=v");
        settings.wordsToIgnore.emplace_back("sil");
        settings.wordsToKeep.emplace_back("*");
        settings.keepPunctuation = settings.keepPunctuation.value_or(true);
        if (settings.letterCase.empty()) {
            settings.letterCase = "keep";
        }
        if (settings.delimiterToken.empty()) {
            settings.delimiterToken = "/";
        }
    }
}

LabelSettings readLabelSettings(const Options& options) {
    LabelSettings settings{.vocab = options.text("vocab"),
                           .charsToIgnore = options.list("chars_to_ignore"),
                           .keepPunctuation = ifSet<bool>(options, "keep_punctuation"),
                           .wordsToIgnore = options.list("words_to_ignore"),
                           .wordsToKeep = options.list("words_to_keep"),
                           .letters = options.list("letters"),
                           .punctuation = options.list("punctuation"),
                           .replacements = options.list("text_replacements"),
                           .letterCase = ifSet<std::string>(options, "text_case").value_or(""),
                           .language = options.text("text_language"),
                           .phonemes = isChoice(options, "text_units", "phonemes"),
                           .blankToken = options.text("pad_token"),
                           .unknownToken = options.text("unk_token"),
                           .delimiterToken = options.text("word_delimiter_token"),
                           .coversEvaluation = options.flag("vocab_from_eval"),
                           .ignoresUncovered = options.flag("ignore_unknown_characters")};
    applyOrthography(options.text("orthography"), settings);
    return settings;
}

BatchSettings readBatchSettings(const Options& options) {
    BatchSettings batch{.clipsPerDevice = ifSet<int64_t>(options, "per_device_train_batch_size"),
                        .accumulationSteps = options.integer("gradient_accumulation_steps"),
                        .secondsPerUpdate = ifSet<double>(options, "batch_seconds"),
                        .order = options.flag("group_by_length") ? "group_by_length"
                                                                 : options.text("train_sampling_strategy"),
                        .seed = options.integer("seed"),
                        .evalClipsPerDevice = options.integer("per_device_eval_batch_size")};
    if (batch.secondsPerUpdate) {
        batch.clipsPerDevice.reset();
    } else if (!batch.clipsPerDevice && batch.accumulationSteps > 1) {
        batch.clipsPerDevice = kHfClipsPerDevice;
    }
    return batch;
}

AugmentationSettings readAugmentationSettings(const Options& options) {
    return {.cropSeconds = taskOf(options).poolsFrames ? options.number("max_length_seconds") : INFINITY,
            .speedChange = options.number("speed_perturbation"),
            .noiseProbability = options.number("noise_prob"),
            .minSnr = options.number("noise_min_snr"),
            .maxSnr = options.number("noise_max_snr"),
            .noiseFile = options.text("noise_file")};
}

ChunkSettings readChunkSettings(const Options& options) {
    const std::optional<double> asked = ifSet<double>(options, "chunk_length_s");
    const double length = asked.value_or(kUsualChunkSeconds);
    if (length == 0 || taskOf(options).poolsFrames) {
        return {};
    }
    const double stride = ifSet<double>(options, "stride_length_s").value_or(kUsualStrideShare * length);
    if (length < 1 || stride > 0.4 * length) {
        throw InputError(
            "chunks of {} s with strides of {} s leave too little to keep; --chunk_length_s must be 0 or at "
            "least 1, and --stride_length_s at most 0.4 of it",
            length, stride);
    }
    return {asked.value_or(kLongestWholeSeconds), length, stride};
}

Cadence cadenceOf(const std::string& strategy, double steps) {
    using enum Cadence::Unit;
    return {strategy == "steps" ? Steps : strategy == "epoch" ? Epoch : Never, steps};
}

StepSettings readStepSettings(const Options& options) {
    const std::optional<double> evalSteps = ifSet<double>(options, "eval_steps");
    const bool selfTrains = options.has("unlabeled_file");
    return {.maxSteps = ifPositive<int64_t>(options, "max_steps"),
            .epochs = options.number("num_train_epochs"),
            .headOnlySteps = options.number("head_only_steps"),
            .evaluation = cadenceOf(
                ifSet<std::string>(options, "eval_strategy").value_or(evalSteps ? "steps" : "epoch"),
                evalSteps.value_or(options.number("logging_steps"))),
            .evalDelay = options.number("eval_delay"),
            .evaluatesOnStart = options.flag("eval_on_start"),
            .logging = cadenceOf(options.text("logging_strategy"), options.number("logging_steps")),
            .logsFirstStep = options.flag("logging_first_step"),
            .saving = cadenceOf(options.text("save_strategy"), options.number("save_steps")),
            .keptCheckpoints = ifSet<int64_t>(options, "save_total_limit").value_or(0),
            .averagedModels = options.integer("average_best"),
            // Self-training stops by its own rule.
            .earlyStoppingPatience = selfTrains ? 0 : options.integer("early_stopping_patience"),
            .selfTrainingRounds = selfTrains ? options.integer("self_training_rounds") : 0};
}

MemorySettings readMemorySettings(const Options& options) {
    MemorySettings memory{.precision = ifSet<Precision>(options, "precision"),
                          .reducesInHalf = isChoice(options, "reduce_precision", "half"),
                          .optimizerOffload = ifSet<Offload>(options, "offload_optimizer"),
                          .paramOffload = ifSet<Offload>(options, "offload_param"),
                          .nvmePath = options.text("nvme_path"),
                          .gradientCheckpointing = ifSet<bool>(options, "gradient_checkpointing"),
                          .microBatchSeconds = ifSet<double>(options, "pass_seconds")};
    if (const auto stage = ifSet<std::string>(options, "zero_stage")) {
        memory.zeroStage = std::stoi(*stage);
    }
    if (options.has("memory_limit")) {
        memory.limitBytes = parseByteCount(options.text("memory_limit"), "memory_limit");
    }
    return memory;
}

DecodingSettings readDecodingSettings(const Options& options) {
    DecodingSettings decoding{.hotWords = options.list("hotwords"),
                              .hotWordWeight = options.number("hotword_weight"),
                              .beamWidth = ifSet<int64_t>(options, "beam_width"),
                              .alpha = ifSet<double>(options, "lm_alpha"),
                              .beta = ifSet<double>(options, "lm_beta"),
                              .unknownWordOffset = ifSet<double>(options, "lm_unk_score_offset")};
    // Training never takes the model's own, which was built from the text of its earlier training.
    if (const std::string named = options.text("language_model");
        !named.empty() || options.flag("do_train")) {
        decoding.languageModel = named == "none" ? "" : named;
    }
    return decoding;
}

}  // namespace

RunSettings::RunSettings(const Options& options)
    : task(taskOf(options)),
      labels(readLabelSettings(options)),
      freeze{.freezesConvEncoder = options.flag("freeze_feature_encoder"),
             .frozenLayers = options.integer("freeze_layers"),
             .trainsAdapters = options.flag("train_adapters"),
             .loraRank = options.integer("lora_rank")},
      batch(readBatchSettings(options)),
      augmentation(readAugmentationSettings(options)),
      chunks(readChunkSettings(options)),
      lr{.peak = options.number("learning_rate"),
         .type = options.text("lr_scheduler_type"),
         .arguments =
             options.has("lr_scheduler_kwargs") ? options.value("lr_scheduler_kwargs") : Json::object(),
         .warmupSteps = options.number("warmup_steps"),
         .warmupRatio = options.number("warmup_ratio")},
      steps(readStepSettings(options)),
      optimizer{.beta1 = options.number("adam_beta1"),
                .beta2 = options.number("adam_beta2"),
                .epsilon = options.number("adam_epsilon"),
                .weightDecay = options.number("weight_decay"),
                .decaysAll = options.flag("decay_all_parameters"),
                .maxGradNorm = options.number("max_grad_norm")},
      lossScale{.fixed = ifPositive<double>(options, "loss_scale"),
                .initial = std::exp2(options.number("initial_scale_power")),
                .window = options.integer("loss_scale_window"),
                .hysteresis = options.integer("loss_scale_hysteresis"),
                .least = ifSet<double>(options, "min_loss_scale").value_or(LossScaleSettings().least)},
      memory(readMemorySettings(options)),
      decoding(readDecodingSettings(options)),
      worker{.loaderThreads = options.integer("dataloader_num_workers"),
             .usesOwnKernels = options.text("kernels") != "aten",
             .profiles = options.flag("profile"),
             .averagesLoss = task.poolsFrames || options.text("ctc_loss_reduction") == "mean"} {}

std::optional<int64_t> channelOf(const Options& options) {
    return ifSet<int64_t>(options, "channel");
}

const Task& taskOf(const Options& options) {
    return taskNamed(options.text("task"));
}

}  // namespace wavtune::config
