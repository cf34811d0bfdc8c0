#include "core/options/option_table.h"

#include <algorithm>
#include <array>

namespace wavtune {

const std::vector<OptionSpec>& optionTable() {
    using enum OptionType;
    using enum OptionGroup;
    constexpr std::nullptr_t kUnset = nullptr;
    // clang-format off
    static const std::vector<OptionSpec> table = {
        {.name = "model_name_or_path", .type = PathOrName, .fallback = kUnset, .group = Model,
         .help = "A model folder, or a hub name such as facebook/wav2vec2-base-960h."},
        {.name = "model_revision", .type = Text, .fallback = "main", .group = Model,
         .help = "The hub branch, tag or commit."},
        {.name = "cache_dir", .type = Path, .fallback = kUnset, .group = Model,
         .help = "Where hub models are kept. If not set, HF's cache."},
        {.name = "token", .type = Text, .fallback = kUnset, .group = Model,
         .help = "A hub token for private models. If not set, HF_TOKEN or HF's token file.", .saved = false},
        {.name = "vocab", .type = Text, .fallback = "auto", .group = Model,
         .help = "auto keeps the model's ids and adds what the text needs, or rebuilds for another script.",
         .choices = {"auto", "keep", "extend", "rebuild"}},
        {.name = "freeze_feature_encoder", .type = Flag, .fallback = true, .group = Model,
         .help = "Leave the conv encoder as it is.", .aliases = {"freeze_feature_extractor"}},

        {.name = "train_file", .type = Path, .fallback = kUnset, .group = Data,
         .help = "The training data: a manifest or a folder."},
        {.name = "eval_file", .type = Path, .fallback = kUnset, .group = Data,
         .help = "The evaluation data: a manifest or a folder.", .aliases = {"validation_file"}},
        {.name = "dataset_name", .type = Path, .fallback = kUnset, .group = Data,
         .help = "A corpus folder with splits, such as a Common Voice release."},
        {.name = "dataset_config_name", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The subfolder of the corpus to use, such as a language code."},
        {.name = "train_split_name", .type = Text, .fallback = "train", .group = Data,
         .help = "The corpus's splits to train on, joined by +."},
        {.name = "eval_split_name", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The corpus's splits to evaluate on. If not set, its validation split, else its test split.",
         .aliases = {"validation_split_name"}},
        {.name = "eval_holdout", .type = Number, .fallback = 0.0, .group = Data,
         .help = "With no evaluation data, evaluate on this share of the training audio instead of training on it: "
                 "whole speakers where they are known.", .max = 0.5},
        {.name = "audio_column_name", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The column of audio paths. If not set, it is found by its usual names."},
        {.name = "text_column_name", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The column of transcripts. If not set, it is found by its usual names."},
        {.name = "speaker_column_name", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The column of speakers. If not set, it is found by its usual names."},
        {.name = "chars_to_ignore", .type = List, .fallback = Json::array(), .group = Data,
         .help = "Characters to delete from the transcripts."},
        {.name = "keep_punctuation", .type = Flag, .fallback = false, .group = Data,
         .help = "Train and score punctuation that the model's vocabulary lacks, instead of removing it."},
        {.name = "min_duration_in_seconds", .type = Number, .fallback = 0.0, .group = Data,
         .help = "Shorter training clips are set aside.", .unit = "s"},
        {.name = "max_duration_in_seconds", .type = Number, .fallback = 60.0, .group = Data,
         .help = "Longer training clips are set aside. Evaluation keeps every clip.", .unit = "s"},
        {.name = "max_train_samples", .type = Integer, .fallback = kUnset, .group = Data,
         .help = "Use only the first so many training clips.", .min = 1},
        {.name = "max_eval_samples", .type = Integer, .fallback = kUnset, .group = Data,
         .help = "Use only the first so many evaluation clips.", .min = 1, .aliases = {"max_val_samples"}},

        // An option of this group replaces the key of the same name in the model's config.json.
        {.name = "attention_dropout", .type = Number, .fallback = kUnset, .group = Regularisation,
         .help = "Dropout of attention weights.", .max = 0.99},
        {.name = "activation_dropout", .type = Number, .fallback = kUnset, .group = Regularisation,
         .help = "Dropout inside the feed-forward blocks.", .max = 0.99},
        {.name = "hidden_dropout", .type = Number, .fallback = kUnset, .group = Regularisation,
         .help = "Dropout of each block's output.", .max = 0.99},
        {.name = "feat_proj_dropout", .type = Number, .fallback = kUnset, .group = Regularisation,
         .help = "Dropout of the projected conv features.", .max = 0.99},
        {.name = "final_dropout", .type = Number, .fallback = kUnset, .group = Regularisation,
         .help = "Dropout before the head.", .max = 0.99},
        {.name = "layerdrop", .type = Number, .fallback = kUnset, .group = Regularisation,
         .help = "The chance that an update skips a transformer layer.", .max = 1},
        {.name = "mask_time_prob", .type = Number, .fallback = kUnset, .group = Regularisation,
         .help = "SpecAugment: about this share of the frames is masked.", .max = 1},
        {.name = "mask_time_length", .type = Integer, .fallback = kUnset, .group = Regularisation,
         .help = "The length of a time mask.", .min = 1, .unit = "frames"},
        {.name = "mask_feature_prob", .type = Number, .fallback = kUnset, .group = Regularisation,
         .help = "SpecAugment: about this share of the channels is masked.", .max = 1},
        {.name = "mask_feature_length", .type = Integer, .fallback = kUnset, .group = Regularisation,
         .help = "The width of a channel mask.", .min = 1, .unit = "channels"},

        {.name = "do_train", .type = Flag, .fallback = kUnset, .group = Training,
         .help = "Train. If not set, yes, unless --do_eval is given and there is no training data."},
        {.name = "num_train_epochs", .type = Number, .fallback = 3.0, .group = Training,
         .help = "Passes over the training data.", .max = 1e6, .outrankedBy = "max_steps"},
        {.name = "max_steps", .type = Integer, .fallback = -1, .group = Training,
         .help = "If above 0, the number of updates, instead of --num_train_epochs.", .min = -1},
        {.name = "per_device_train_batch_size", .type = Integer, .fallback = 8, .group = Training,
         .help = "An update has this many clips, times the devices, times the accumulation steps.",
         .min = 1, .max = 65536, .unit = "clips", .outrankedBy = "batch_seconds"},
        {.name = "gradient_accumulation_steps", .type = Integer, .fallback = 1, .group = Training,
         .help = "Batches per device in one update.", .min = 1, .max = 65536},
        {.name = "batch_seconds", .type = Number, .fallback = kUnset, .group = Training,
         .help = "Audio per update over all devices, instead of a number of clips.", .min = 0.1, .unit = "s"},
        {.name = "train_sampling_strategy", .type = Text, .fallback = "random", .group = Training,
         .help = "The order of the clips in an epoch.", .choices = {"random", "group_by_length", "sequential"},
         .outrankedBy = "group_by_length"},
        {.name = "group_by_length", .type = Flag, .fallback = false, .group = Training,
         .help = "Short for --train_sampling_strategy group_by_length."},
        {.name = "learning_rate", .type = Number, .fallback = 5e-5, .group = Training,
         .help = "The peak learning rate."},
        {.name = "lr_scheduler_type", .type = Text, .fallback = "linear", .group = Training,
         .help = "How the learning rate changes after the warm-up.",
         .choices = {"linear", "cosine", "cosine_with_restarts", "polynomial", "constant", "constant_with_warmup",
                     "inverse_sqrt"}},
        {.name = "warmup_steps", .type = Number, .fallback = 0.0, .group = Training,
         .help = "Updates in which the learning rate rises from 0; below 1, a share of all updates."},
        {.name = "warmup_ratio", .type = Number, .fallback = 0.0, .group = Training,
         .help = "The warm-up as a share of all updates, if --warmup_steps is 0.", .max = 1,
         .outrankedBy = "warmup_steps"},
        {.name = "weight_decay", .type = Number, .fallback = 0.0, .group = Training,
         .help = "AdamW's decay. Biases and norms are exempt."},
        {.name = "adam_beta1", .type = Number, .fallback = 0.9, .group = Training,
         .help = "AdamW's decay of the mean gradient.", .max = 0.999999},
        {.name = "adam_beta2", .type = Number, .fallback = 0.999, .group = Training,
         .help = "AdamW's decay of the mean squared gradient.", .max = 0.999999},
        {.name = "adam_epsilon", .type = Number, .fallback = 1e-8, .group = Training,
         .help = "Added to AdamW's denominator.", .min = 1e-30},
        {.name = "max_grad_norm", .type = Number, .fallback = 1.0, .group = Training,
         .help = "Gradients are clipped to this L2 norm; 0 turns clipping off."},
        {.name = "ctc_loss_reduction", .type = Text, .fallback = "mean", .group = Training,
         .help = "mean divides each clip's loss by its labels and averages; sum adds up an update's clips.",
         .choices = {"mean", "sum"}},
        {.name = "seed", .type = Integer, .fallback = 42, .group = Training,
         .help = "Decides the order of clips, masks, dropout and new weights.", .max = 9e15},

        {.name = "do_eval", .type = Flag, .fallback = kUnset, .group = Evaluation,
         .help = "Evaluate. If not set, whenever there is evaluation data."},
        {.name = "eval_strategy", .type = Text, .fallback = "auto", .group = Evaluation,
         .help = "When to evaluate, besides at the end. auto is steps if --eval_steps is set, else epoch.",
         .choices = {"auto", "no", "steps", "epoch"}, .aliases = {"evaluation_strategy"}},
        {.name = "eval_steps", .type = Number, .fallback = kUnset, .group = Evaluation,
         .help = "Updates between evaluations; below 1, a share of all. If not set, --logging_steps.", .min = 1e-6},
        {.name = "eval_on_start", .type = Flag, .fallback = false, .group = Evaluation,
         .help = "Also evaluate before the first update."},
        {.name = "per_device_eval_batch_size", .type = Integer, .fallback = 8, .group = Evaluation,
         .help = "The most clips evaluated at once. It does not change the results.",
         .min = 1, .max = 65536, .unit = "clips"},
        {.name = "metric_for_best_model", .type = Text, .fallback = "wer", .group = Evaluation,
         .help = "The model with the lowest such score is kept in best/.",
         .choices = {"wer", "cer", "loss", "eval_wer", "eval_cer", "eval_loss"}},
        {.name = "load_best_model_at_end", .type = Flag, .fallback = false, .group = Evaluation,
         .help = "Make the best model the final one, instead of the last."},

        {.name = "output_dir", .type = Path, .fallback = kUnset, .group = Output,
         .help = "The run folder."},
        {.name = "overwrite_output_dir", .type = Flag, .fallback = false, .group = Output,
         .help = "Replace the run in a folder that is not empty. Other files in it stay.", .saved = false},
        {.name = "resume_from_checkpoint", .type = PathOrName, .fallback = kUnset, .group = Output,
         .help = "A checkpoint folder, or true for the run's newest whole one.", .saved = false},
        {.name = "save_strategy", .type = Text, .fallback = "steps", .group = Output,
         .help = "When to write checkpoints. A stopped run always writes one.", .choices = {"no", "steps", "epoch"}},
        {.name = "save_steps", .type = Number, .fallback = 500.0, .group = Output,
         .help = "Updates between checkpoints; below 1, a share of all.", .min = 1e-6},
        {.name = "save_total_limit", .type = Integer, .fallback = kUnset, .group = Output,
         .help = "Keep only the newest so many checkpoints. best/ is always kept."},
        {.name = "logging_steps", .type = Number, .fallback = 500.0, .group = Output,
         .help = "Updates between rows of trainer_state.json. events.jsonl has every update.", .min = 1e-6},

        {.name = "devices", .type = Text, .fallback = "auto", .group = Hardware,
         .help = "GPU numbers or UUIDs such as 0,2; all; cpu; or cpu:N for N ranks. auto is every idle GPU, else cpu."},
        {.name = "gradient_checkpointing", .type = Flag, .fallback = false, .group = Hardware,
         .help = "Save memory by computing each stage again for its backward pass."},
        {.name = "pass_seconds", .type = Number, .fallback = kUnset, .group = Hardware,
         .help = "The most audio that a device works on at once. It changes speed and memory, not results. "
                 "If not set, what suits the device.", .min = 0.1, .unit = "s"},
        {.name = "dataloader_num_workers", .type = Integer, .fallback = 0, .group = Hardware,
         .help = "Threads per rank that decode audio; 0 chooses.", .max = 256},
        {.name = "ddp_timeout", .type = Integer, .fallback = 1800, .group = Hardware,
         .help = "How long a rank may be stopped, or the whole run stand still, before it fails.",
         .min = 1, .max = 1e6, .unit = "s"},
        {.name = "max_restarts", .type = Integer, .fallback = 0, .group = Hardware,
         .help = "How many times a run whose rank has died or hung goes on by itself from its last checkpoint.",
         .max = 1000},
    };
    // clang-format on
    return table;
}

const OptionSpec* findOption(std::string_view name) {
    const auto found = std::ranges::find_if(optionTable(), [name](const OptionSpec& spec) {
        return spec.name == name || std::ranges::count(spec.aliases, name) > 0;
    });
    return found == optionTable().end() ? nullptr : &*found;
}

std::string_view titleOf(OptionGroup group) {
    static constexpr std::array kTitles = {
        "Model",  "Data",    "Regularisation (if not set, the model's own)", "Training", "Evaluation",
        "Output", "Hardware"};
    return kTitles.at(static_cast<size_t>(group));
}

}  // namespace wavtune
