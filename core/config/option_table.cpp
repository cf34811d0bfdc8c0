#include "core/config/option_table.h"

#include <algorithm>
#include <array>

#include "core/base/text_file.h"
#include "core/config/starting_points.h"
#include "core/config/tasks.h"
#include "core/config/value_syntax.h"

namespace wavtune::config {
namespace {

std::vector<std::string_view> taskNames() {
    std::vector<std::string_view> names(tasks().size());
    std::ranges::transform(tasks(), names.begin(), &Task::name);
    return names;
}

std::vector<std::string_view> presetNames() {
    std::vector<std::string_view> names(startingPoints().presets.size());
    std::ranges::transform(startingPoints().presets, names.begin(), &Preset::name);
    return names;
}

}  // namespace

const std::vector<OptionSpec>& optionTable() {
    using enum OptionType;
    using enum OptionGroup;
    constexpr std::nullptr_t kUnset = nullptr;
    // clang-format off
    static const std::vector<OptionSpec> table = {
        {.name = "model_name_or_path", .type = PathOrName, .fallback = kUnset, .group = Model,
         .help = "A model folder, a hub name such as facebook/w2v-bert-2.0, or Omnilingual's .pt file.", .tags = kInference | kFixed},
        {.name = "model_revision", .type = Text, .fallback = "main", .group = Model,
         .help = "The hub branch, tag or commit.", .tags = kInference | kFixed},
        {.name = "cache_dir", .type = Path, .fallback = kUnset, .group = Model,
         .help = "Where hub models and datasets are kept. If not set, HF's cache.", .tags = kInference, .alsoFor = {"check"}},
        {.name = "token", .type = Text, .fallback = kUnset, .group = Model,
         .help = "A hub token for private models and datasets. If not set, HF_TOKEN or HF's token file.", .saved = false,
         .tags = kInference, .alsoFor = {"check"}},
        {.name = "task", .type = Text, .fallback = tasks().front().name, .group = Model,
         .help = "ctc transcribes; classification gives each clip a label. A model that is only evaluated keeps its own.",
         .choices = taskNames(), .tags = kScoring, .alsoFor = {"check"}},
        {.name = "recipe", .type = Text, .fallback = "auto", .group = Model,
         .help = "Take the defaults of that HF script. auto infers it from flags that mean nothing outside that script.",
         .choices = {"auto", "none", "common_voice", "asr", "ctc", "adapter", "classification"}},
        {.name = "preset", .type = Text, .fallback = kUnset, .group = Model,
         .help = "Start from the settings of one of the window's presets. Other flags override them. quick_start also "
                 "chooses the model.", .choices = presetNames(), .saved = false},
        {.name = "tokenizer_name_or_path", .type = PathOrName, .fallback = kUnset, .group = Model,
         .help = "A folder whose vocab.json is taken instead of the model's. Tokens that both have keep their weights.",
         .tags = kFixed},
        {.name = "vocab", .type = Text, .fallback = "auto", .group = Model,
         .help = "auto keeps the model's ids and adds what the text needs, or rebuilds for another script.",
         .choices = {"auto", "keep", "extend", "rebuild"},
         .tags = kFixed},
        {.name = "freeze_feature_encoder", .type = Flag, .fallback = true, .group = Model,
         .help = "Leave the conv encoder as it is.", .aliases = {"freeze_feature_extractor"}, .tags = kMemory},
        {.name = "freeze_layers", .type = Integer, .fallback = 0, .group = Model,
         .help = "Leave so many of the lowest transformer layers as they are, and all that lies below them.", .tags = kMemory},
        {.name = "frozen_dropout", .type = Flag, .fallback = true, .group = Model,
         .help = "Frozen layers keep their dropout, LayerDrop and masks, as in HF. Without them, each clip goes through "
                 "those layers only once."},
        {.name = "keep_layers", .type = Integer, .fallback = kUnset, .group = Model,
         .help = "Cut the model down to so many of its lowest layers.", .min = 1, .tags = kFixed},
        {.name = "conv_head_size", .type = Integer, .fallback = kUnset, .group = Model,
         .help = "The width of a small convolutional CTC head, which HF cannot load; 0 for HF's linear one. If not set, "
                 "the model's own.", .max = 4096, .tags = kFixed},
        {.name = "add_adapter", .type = Flag, .fallback = kUnset, .group = Model,
         .help = "For w2v-BERT: end with a layer that halves the frame rate. If not set, as the model does.", .tags = kFixed},
        {.name = "lora_rank", .type = Integer, .fallback = 0, .group = Model,
         .help = "If above 0, train only the head and low-rank changes to the layers' matrices, which are merged on saving.",
         .max = 1024, .tags = kMemory},
        {.name = "lora_alpha", .type = Number, .fallback = kUnset, .group = Model,
         .help = "The low-rank changes are scaled by this over the rank. If not set, twice the rank.", .min = 1e-6},
        {.name = "target_language", .type = Text, .fallback = kUnset, .group = Model,
         .help = "For MMS: the language whose adapters, head and vocabulary are loaded and saved, such as tur.",
         .aliases = {"target_lang"}, .check = checkLanguageCode, .tags = kInference},
        {.name = "train_adapters", .type = Flag, .fallback = false, .group = Model,
         .help = "Train only the adapters and the head, from new weights unless --keep_adapters is given.", .tags = kMemory},
        {.name = "keep_adapters", .type = Flag, .fallback = false, .group = Model,
         .help = "With --train_adapters, go on from the model's own adapters and head.", .tags = kFixed},
        {.name = "adapter_attn_dim", .type = Integer, .fallback = kUnset, .group = Model,
         .help = "The width of new adapters. If not set, the model's own, else 16.", .min = 1, .max = 4096},
        {.name = "use_weighted_layer_sum", .type = Flag, .fallback = kUnset, .group = Model,
         .help = "A classifier uses a learnt mix of all layers, not just the last. If not set, a new one does, except under a recipe."},

        {.name = "train_file", .type = Path, .fallback = kUnset, .group = Data,
         .help = "The training data: a manifest or a folder. Join several with +.", .tags = kHoldout},
        {.name = "eval_file", .type = Path, .fallback = kUnset, .group = Data,
         .help = "The evaluation data: a manifest or a folder.", .aliases = {"validation_file"},
         .tags = kEvalData, .alsoFor = {"check"}},
        {.name = "eval_sets", .type = List, .fallback = Json::array(), .group = Data,
         .help = "More sets to score at each evaluation, as NAME=PATH or as splits of the corpus. They choose no model.",
         .tags = kScoring},
        {.name = "test_file", .type = Path, .fallback = kUnset, .group = Data,
         .help = "Data that is scored once, on the final model.", .tags = kScoring},
        {.name = "dataset_name", .type = PathOrName, .fallback = kUnset, .group = Data,
         .help = "A corpus with splits: a folder such as a Common Voice release, or a hub name. Join several with +.",
         .tags = kEvalData},
        {.name = "dataset_config_name", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The subfolder or hub configuration to use, such as a language code; one for each corpus, with commas.",
         .tags = kReading},
        {.name = "data_dir", .type = Path, .fallback = kUnset, .group = Data,
         .help = "Where to look for the Common Voice release of a bare --dataset_config_name, before $WAVTUNE_DATA and "
                 "the current folder; or the corpus that a bare --dataset_name stands for.", .saved = false},
        {.name = "train_split_name", .type = Text, .fallback = "train", .group = Data,
         .help = "The splits to train on, such as train+validation or train[:10%]; one for each corpus, with commas.",
         .tags = kHoldout},
        {.name = "eval_split_name", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The corpus's splits to evaluate on. If not set, its validation split, else --eval_holdout, "
                 "which is 0.1 if the corpus has a test split. Outside training, else its test split.",
         .aliases = {"validation_split_name"}, .tags = kEvalData},
        {.name = "test_split_name", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The corpus's splits to score once, on the final model.", .tags = kScoring},
        {.name = "eval_holdout", .type = Number, .fallback = 0.0, .group = Data,
         .help = "With no evaluation data, evaluate on this share of the training audio instead of training on it: "
                 "whole speakers where they are known.", .max = 0.5, .tags = kHoldout},
        {.name = "held_out_clips", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The clips that --eval_holdout took. A run fills it in, so that the runs made from it are scored on the "
                 "same clips. none draws them anew.", .tags = kHoldout | kPersonal},
        {.name = "choose_on_test_data", .type = Flag, .fallback = false, .group = Data,
         .help = "Let test data choose the best model and a language model's weights. Its scores are then too good.",
         .tags = kScoring},
        {.name = "train_on_all_clips", .type = Flag, .fallback = false, .group = Data,
         .help = "Also train on clips that are scored, and, where a corpus is read whole, on those that it rejected.",
         .tags = kHoldout},
        {.name = "tier", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The annotation tiers to read, with commas; * stands for any text. If not set, each speaker's transcript. "
                 "For text files, their kind, such as mb or gr/words.",
         .tags = kReading | kPersonal},
        {.name = "channel", .type = Integer, .fallback = kUnset, .group = Data,
         .help = "Hear only this channel, counted from 1, of recordings that have several. If not set, they are mixed.",
         .min = 1, .max = 64,
         .tags = kReading, .alsoFor = {"transcribe", "align"}},
        {.name = "audio_column_name", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The column of audio paths. If not set, it is found by its usual names.",
         .aliases = {"speech_file_column"}, .tags = kReading},
        {.name = "text_column_name", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The column of transcripts. If not set, it is found by its usual names.",
         .aliases = {"target_text_column"}, .tags = kReading},
        {.name = "speaker_column_name", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The column of speakers. If not set, it is found by its usual names.", .tags = kReading},
        {.name = "label_column_name", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The column of classes, which implies --task classification. If not set, it is found by its usual names, or the folders name them.",
         .tags = kReading},
        {.name = "folder_names_as_text", .type = Flag, .fallback = false, .group = Data,
         .help = "Where recordings have no transcripts, take the name of each one's folder for what is said in it.",
         .tags = kReading},
        {.name = "chars_to_ignore", .type = List, .fallback = Json::array(), .group = Data,
         .help = "Characters to delete from the transcripts.", .tags = kTextRules},
        {.name = "words_to_ignore", .type = List, .fallback = Json::array(), .group = Data,
         .help = "Words to delete from the transcripts. [*] deletes all that is in square brackets.", .tags = kTextRules},
        {.name = "words_to_keep", .type = List, .fallback = Json::array(), .group = Data,
         .help = "Tokens in brackets that are speech, though they look like tags such as [noise]. * keeps them all.",
         .tags = kTextRules},
        {.name = "letters", .type = List, .fallback = Json::array(), .group = Data,
         .help = "Marks that are letters wherever they stand. Other marks are letters where the corpus uses them so.",
         .tags = kTextRules},
        {.name = "punctuation", .type = List, .fallback = Json::array(), .group = Data,
         .help = "Marks that are never letters, however the corpus uses them.",
         .tags = kTextRules},
        {.name = "text_replacements", .type = List, .fallback = Json::array(), .group = Data,
         .help = "Rules such as ß=ss, applied to the transcripts in order. They are text, not patterns.",
         .check = [](const std::string& rule) { if (!rule.empty()) { splitReplacement(rule); } }, .tags = kTextRules},
        {.name = "keep_punctuation", .type = Flag, .fallback = kUnset, .group = Data,
         .help = "Train and score punctuation that the model's vocabulary lacks. If not set, as the model was trained, else no.",
         .tags = kTextRules},
        {.name = "text_case", .type = Text, .fallback = "auto", .group = Data,
         .help = "The case that the model learns and writes. auto is that of most of the training text. keep never folds case.",
         .choices = {"auto", "lower", "upper", "keep"}, .tags = kTextRules | kFixed},
        {.name = "text_language", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The language whose rules of case apply, such as tr or lt. If not set, Turkish is recognised.",
         .tags = kTextRules},
        {.name = "text_units", .type = Text, .fallback = "auto", .group = Data,
         .help = "With phonemes, a transcript is labels with spaces between. auto follows the model.",
         .choices = {"auto", "characters", "phonemes"}, .tags = kTextRules},
        {.name = "orthography", .type = Text, .fallback = kUnset, .group = Data,
         .help = "Adds the rules for text that HF's run_asr.py has under this name.",
         .choices = {"librispeech", "timit", "buckwalter"}, .tags = kTextRules},
        {.name = "ignore_unknown_characters", .type = Flag, .fallback = false, .group = Data,
         .help = "Where the model's vocabulary is kept, delete the characters that it lacks from all transcripts.",
         .tags = kTextRules},
        {.name = "vocab_from_eval", .type = Flag, .fallback = false, .group = Data,
         .help = "A new or extended vocabulary also takes the characters of the evaluation text."},
        {.name = "pad_token", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The blank of a new vocabulary. If not set, [PAD]."},
        {.name = "unk_token", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The unknown token of a new vocabulary. If not set, [UNK]."},
        {.name = "word_delimiter_token", .type = Text, .fallback = kUnset, .group = Data,
         .help = "What stands for a space in a new vocabulary. If not set, a vertical bar."},
        {.name = "text_encoding", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The encoding of data files that are not UTF-8 and have no byte-order mark, such as windows-1251.",
         .check = [](const std::string& name) { const Transcoder known(name); }, .tags = kReading, .alsoFor = {"align"}},
        {.name = "sheet_name", .type = Text, .fallback = kUnset, .group = Data,
         .help = "The sheet of an .xlsx manifest. If not set, the first that has the columns.", .tags = kReading},
        {.name = "clean_manifest", .type = Path, .fallback = kUnset, .group = Data,
         .help = "For `wavtune check`: a new .csv or .jsonl file for the rows that passed.", .saved = false, .onlyFor = "check"},
        {.name = "added_train_file", .type = Path, .fallback = kUnset, .group = Data,
         .help = "A manifest of more training clips, of which none is held out. `wavtune retrain` puts checked lines there."},
        {.name = "unlabeled_file", .type = Path, .fallback = kUnset, .group = Data,
         .help = "Untranscribed recordings of any length, as a file, a folder or a manifest. After its usual training, the "
                 "run labels them and learns from those labels too."},
        {.name = "self_training_rounds", .type = Integer, .fallback = 3, .group = Data,
         .help = "The most times that --unlabeled_file is labelled and trained on. Each round is as long as the usual "
                 "training.", .min = 1, .max = 100},
        {.name = "trust_unchecked", .type = Flag, .fallback = false, .group = Data,
         .help = "Take exported lines that a model wrote, and that nobody has checked, for transcripts.", .tags = kReading},
        {.name = "corrections", .type = Path, .fallback = kUnset, .group = Data,
         .help = "Transcripts to replace and clips to leave out, as Review and `wavtune correct` write them.", .tags = kScoring},
        {.name = "min_duration_in_seconds", .type = Number, .fallback = 0.0, .group = Data,
         .help = "Shorter training clips are set aside.", .unit = "s", .tags = kHoldout},
        {.name = "max_duration_in_seconds", .type = Number, .fallback = 60.0, .group = Data,
         .help = "Longer training clips are set aside. Evaluation keeps every clip.", .unit = "s", .tags = kHoldout},
        {.name = "max_set_aside", .type = Number, .fallback = 0.5, .group = Data,
         .help = "Training stops if more than this share of its rows cannot be used.",
         .max = 1},
        {.name = "filter_eval_by_duration", .type = Flag, .fallback = false, .group = Data,
         .help = "Also report the scores of the evaluation clips within those two bounds, as HF's scripts would."},
        {.name = "max_length_seconds", .type = Number, .fallback = 20.0, .group = Data,
         .help = "A classifier trains on random crops of at most this length.", .min = 0.1, .unit = "s"},
        {.name = "max_train_samples", .type = Integer, .fallback = kUnset, .group = Data,
         .help = "Use only the first so many training clips.", .min = 1},
        {.name = "max_eval_samples", .type = Integer, .fallback = kUnset, .group = Data,
         .help = "Use only the first so many evaluation clips.", .min = 1, .aliases = {"max_val_samples"}, .tags = kEvalData},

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
         .help = "The chance that an update skips a transformer layer. A classifier's default is 0.", .max = 1},
        {.name = "mask_time_prob", .type = Number, .fallback = kUnset, .group = Regularisation,
         .help = "SpecAugment: about this share of the frames is masked. A classifier's default is 0.", .max = 1},
        {.name = "mask_time_length", .type = Integer, .fallback = kUnset, .group = Regularisation,
         .help = "The length of a time mask.", .min = 1, .unit = "frames"},
        {.name = "mask_time_min_masks", .type = Integer, .fallback = kUnset, .group = Regularisation,
         .help = "The fewest time masks in a clip, whatever share they hide. If not set, 0, or under a recipe the model's own."},
        {.name = "mask_feature_prob", .type = Number, .fallback = kUnset, .group = Regularisation,
         .help = "SpecAugment: about this share of the channels is masked.", .max = 1},
        {.name = "mask_feature_length", .type = Integer, .fallback = kUnset, .group = Regularisation,
         .help = "The width of a channel mask.", .min = 1, .unit = "channels"},

        {.name = "do_train", .type = Flag, .fallback = kUnset, .group = Training,
         .help = "Train. If not set, yes, unless --do_eval is given and there is no training data."},
        {.name = "num_train_epochs", .type = Number, .fallback = 3.0, .group = Training,
         .help = "Passes over the training data.", .max = 1e6, .outrankedBy = "max_steps"},
        {.name = "max_steps", .type = Integer, .fallback = -1, .group = Training,
         .help = "If above 0, the number of updates, instead of --num_train_epochs. With neither set, a classifier gets at least 200.",
         .min = -1},
        {.name = "per_device_train_batch_size", .type = Integer, .fallback = kUnset, .group = Training,
         .help = "An update has this many clips, times the devices, times the accumulation steps. If not set, "
                 "--batch_seconds applies; with accumulation, 8.",
         .min = 1, .max = 65536, .unit = "clips", .aliases = {"per_gpu_train_batch_size"},
         .outrankedBy = "batch_seconds", .tags = kMemory | kFixed},
        {.name = "gradient_accumulation_steps", .type = Integer, .fallback = 1, .group = Training,
         .help = "Batches per device in one update.", .min = 1, .max = 65536, .tags = kFixed},
        {.name = "batch_seconds", .type = Number, .fallback = kUnset, .group = Training,
         .help = "Audio per update over all devices, instead of a number of clips. With neither set, it follows the "
                 "amount of training audio.", .min = 0.1, .unit = "s", .tags = kFixed},
        {.name = "train_sampling_strategy", .type = Text, .fallback = "random", .group = Training,
         .help = "The order of the clips in an epoch.", .choices = {"random", "group_by_length", "sequential"},
         .outrankedBy = "group_by_length", .tags = kFixed},
        {.name = "group_by_length", .type = Flag, .fallback = false, .group = Training,
         .help = "Short for --train_sampling_strategy group_by_length.", .tags = kFixed},
        {.name = "learning_rate", .type = Number, .fallback = 5e-5, .group = Training,
         .help = "The peak learning rate. A classifier's default is 1e-4."},
        {.name = "lr_scheduler_type", .type = Text, .fallback = "linear", .group = Training,
         .help = "How the learning rate changes after the warm-up.",
         .choices = {"linear", "cosine", "cosine_with_restarts", "polynomial", "constant", "constant_with_warmup",
                     "inverse_sqrt", "cosine_with_min_lr", "cosine_warmup_with_min_lr", "warmup_stable_decay",
                     "tri_stage", "WarmupLR", "WarmupDecayLR", "WarmupCosineLR"}},
        {.name = "lr_scheduler_kwargs", .type = Object, .fallback = kUnset, .group = Training,
         .help = "The schedule's own settings, as a JSON object such as {\"num_cycles\": 2}."},
        {.name = "warmup_steps", .type = Number, .fallback = 0.0, .group = Training,
         .help = "Updates in which the learning rate rises from 0; below 1, a share of all updates."},
        {.name = "warmup_ratio", .type = Number, .fallback = 0.0, .group = Training,
         .help = "The warm-up as a share of all updates, if --warmup_steps is 0. A classifier's default is 0.1.", .max = 1,
         .outrankedBy = "warmup_steps"},
        {.name = "weight_decay", .type = Number, .fallback = 0.0, .group = Training,
         .help = "AdamW's decay. Biases and norms are exempt."},
        {.name = "adam_beta1", .type = Number, .fallback = 0.9, .group = Training,
         .help = "AdamW's decay of the mean gradient.", .max = 0.999999},
        {.name = "adam_beta2", .type = Number, .fallback = 0.999, .group = Training,
         .help = "AdamW's decay of the mean squared gradient. A classifier's default is 0.98.", .max = 0.999999},
        {.name = "adam_epsilon", .type = Number, .fallback = 1e-8, .group = Training,
         .help = "Added to AdamW's denominator.", .min = 1e-30},
        {.name = "max_grad_norm", .type = Number, .fallback = 1.0, .group = Training,
         .help = "Gradients are clipped to this L2 norm; 0 turns clipping off."},
        {.name = "ctc_loss_reduction", .type = Text, .fallback = "mean", .group = Training,
         .help = "mean divides each clip's loss by its labels and averages; sum adds up an update's clips; model is "
                 "as the model's config says.", .choices = {"mean", "sum", "model"}, .tags = kScoring},
        {.name = "decay_all_parameters", .type = Flag, .fallback = false, .group = Training,
         .help = "Decay biases and norms too, as DeepSpeed's optimizers do."},
        {.name = "head_only_steps", .type = Number, .fallback = 0.0, .group = Training,
         .help = "First updates in which only the head learns; below 1, a share of all."},
        {.name = "class_weights", .type = Text, .fallback = "none", .group = Training,
         .help = "balanced weighs each class's clips by how rare it is.", .choices = {"none", "balanced"}},
        {.name = "label_smoothing_factor", .type = Number, .fallback = 0.0, .group = Training,
         .help = "The share of a classifier's target that is spread over all classes.", .max = 1},
        {.name = "speed_perturbation", .type = Number, .fallback = 0.0, .group = Training,
         .help = "Each time, a training clip is played as it is, or this much slower or faster; 0.1 is usual.", .max = 0.5,
         .tags = kMemory},
        {.name = "noise_prob", .type = Number, .fallback = 0.0, .group = Training,
         .help = "The chance that noise is added to a training clip.", .max = 1},
        {.name = "noise_file", .type = Path, .fallback = kUnset, .group = Training,
         .help = "A recording of noise, or a folder of them. If not set, white noise."},
        {.name = "noise_min_snr", .type = Number, .fallback = 5.0, .group = Training,
         .help = "The lowest ratio of speech to added noise.", .min = -20, .max = 100, .unit = "dB"},
        {.name = "noise_max_snr", .type = Number, .fallback = 25.0, .group = Training,
         .help = "The highest ratio of speech to added noise.", .min = -20, .max = 100, .unit = "dB"},
        {.name = "seed", .type = Integer, .fallback = 42, .group = Training,
         .help = "Decides the order of clips, masks, dropout and new weights.", .max = 9e15, .tags = kFixed},

        {.name = "do_eval", .type = Flag, .fallback = kUnset, .group = Evaluation,
         .help = "Evaluate. If not set, whenever there is evaluation data.", .tags = kScoring},
        {.name = "eval_strategy", .type = Text, .fallback = "auto", .group = Evaluation,
         .help = "When to evaluate, besides at the end. auto is steps if --eval_steps is set, else epoch.",
         .choices = {"auto", "no", "steps", "epoch"}, .aliases = {"evaluation_strategy"}},
        {.name = "eval_steps", .type = Number, .fallback = kUnset, .group = Evaluation,
         .help = "Updates between evaluations; below 1, a share of all. If not set, --logging_steps.", .min = 1e-6},
        {.name = "eval_delay", .type = Number, .fallback = 0.0, .group = Evaluation,
         .help = "Updates, or epochs if --eval_strategy is epoch, before evaluations begin."},
        {.name = "eval_on_start", .type = Flag, .fallback = false, .group = Evaluation,
         .help = "Also evaluate before the first update."},
        {.name = "per_device_eval_batch_size", .type = Integer, .fallback = 8, .group = Evaluation,
         .help = "The most clips evaluated at once. It does not change the results.",
         .min = 1, .max = 65536, .unit = "clips", .aliases = {"per_gpu_eval_batch_size"}, .tags = kInference},
        {.name = "chunk_length_s", .type = Number, .fallback = kUnset, .group = Evaluation,
         .help = "Longer clips are processed in overlapping chunks of up to this length; 0 for never. If not set, 20, for "
                 "clips of over 60 s.", .max = 3600, .unit = "s", .tags = kInference},
        {.name = "stride_length_s", .type = Number, .fallback = kUnset, .group = Evaluation,
         .help = "The context on each side of a chunk. If not set, a tenth of the chunk.", .min = 0.1, .max = 3600,
         .unit = "s", .tags = kInference},
        {.name = "metric_for_best_model", .type = Text, .fallback = kUnset, .group = Evaluation,
         .help = "The model with the best such score is kept in best/. If not set, wer, and cer "
                 "while that is 90 % or more; or a classifier's accuracy. Ties go to CER, then loss.",
         .choices = {"wer", "cer", "loss", "accuracy", "f1", "eval_wer", "eval_cer", "eval_loss", "eval_accuracy",
                     "eval_f1"}},
        {.name = "load_best_model_at_end", .type = Flag, .fallback = false, .group = Evaluation,
         .help = "Make the best model the final one, instead of the last."},
        {.name = "average_best", .type = Integer, .fallback = 0, .group = Evaluation,
         .help = "Make the mean of so many of the best evaluated models the final one.", .max = 100},
        {.name = "early_stopping_patience", .type = Integer, .fallback = 0, .group = Evaluation,
         .help = "If above 0, end the training after so many evaluations in a row without a better score."},
        {.name = "early_stopping_threshold", .type = Number, .fallback = 0.0, .group = Evaluation,
         .help = "How much better a score must be to count."},
        {.name = "save_logits", .type = Flag, .fallback = kUnset, .group = Evaluation,
         .help = "Keep the frames' log-probabilities of the latest and the best evaluation, for Review and "
                 "`wavtune lm`. If not set, when they take up to 1 GiB each.", .alsoFor = {"eval", "transcribe", "lm"}},
        {.name = "language_model", .type = PathOrName, .fallback = kUnset, .group = Evaluation,
         .help = "Decode with this ARPA file, KenLM binary or language_model folder; or none. If not set, the "
                 "model's own, except in training.", .tags = kDecoding},
        {.name = "hotwords", .type = List, .fallback = Json::array(), .group = Evaluation,
         .help = "Words, such as names, that decoding should favour.", .tags = kHotWords},
        {.name = "hotword_weight", .type = Number, .fallback = 10.0, .group = Evaluation,
         .help = "What a hot word adds to a transcript's log-probability.", .max = 1000, .tags = kHotWords},
        {.name = "beam_width", .type = Integer, .fallback = kUnset, .group = Evaluation,
         .help = "Transcripts that decoding weighs at a time; 1 is greedy. If not set, 100 with a language model "
                 "or hot words, else 1.", .min = 1, .max = 4096, .tags = kDecoding},
        {.name = "lm_alpha", .type = Number, .fallback = kUnset, .group = Evaluation,
         .help = "The weight of the language model. If not set, its folder's, else 0.5.", .max = 100, .tags = kDecoding},
        {.name = "lm_beta", .type = Number, .fallback = kUnset, .group = Evaluation,
         .help = "A bonus for each word, with a language model. If not set, its folder's, else 1.5.",
         .min = -100, .max = 100, .tags = kDecoding},
        {.name = "lm_unk_score_offset", .type = Number, .fallback = kUnset, .group = Evaluation,
         .help = "Added to the log10 probability of a word that the language model lacks. If not set, its "
                 "folder's, else -10.", .min = -100, .max = 100, .tags = kDecoding},
        {.name = "ngram_text", .type = List, .fallback = Json::array(), .group = Evaluation,
         .help = "Text files to build the language model from, with a sentence a line. They may be gzipped.",
         .saved = false, .onlyFor = "lm"},
        {.name = "ngram_order", .type = Integer, .fallback = 4, .group = Evaluation,
         .help = "The longest n-gram of the language model that is built.", .min = 2, .max = 6, .unit = "words",
         .saved = false, .onlyFor = "lm"},

        {.name = "output_dir", .type = Path, .fallback = kUnset, .group = Output,
         .help = "The run folder.", .tags = kScoring, .alsoFor = {"transcribe", "align", "export"}},
        {.name = "overwrite_output_dir", .type = Flag, .fallback = false, .group = Output,
         .help = "Replace the run in a folder that is not empty. Other files in it stay.", .saved = false,
         .tags = kScoring, .alsoFor = {"transcribe", "align"}},
        {.name = "output_format", .type = Text, .fallback = kUnset, .group = Output,
         .help = "Write transcripts as txt, json, srt, vtt, textgrid, eaf or jsonl; join several with commas.",
         .onlyFor = "transcribe", .alsoFor = {"align"}},
        {.name = "recordings", .type = List, .fallback = Json::array(), .group = Output,
         .help = "The files and folders to transcribe, as a config names them.", .onlyFor = "transcribe", .tags = kPersonal},
        {.name = "archive", .type = Path, .fallback = kUnset, .group = Data,
         .help = "The --output_dir of a transcription, whose checked lines are added to the training data. If not set, the "
                 "recordings that the window has transcribed with the run's models.", .saved = false, .onlyFor = "retrain"},
        {.name = "weights", .type = Text, .fallback = "fp32", .group = Output,
         .help = "How the exported weights are stored. fp16 takes half the room. int8 takes about a quarter, and only "
                 "wavtune loads it.", .choices = {"fp32", "fp16", "int8"}, .saved = false, .onlyFor = "export"},
        {.name = "onnx", .type = Flag, .fallback = false, .group = Output,
         .help = "Also write the model as ONNX, in fp32 and in int8.", .saved = false, .onlyFor = "export"},
        {.name = "with_language_model", .type = Flag, .fallback = false, .group = Output,
         .help = "Export the run's language model too. It reveals much of the text that it was built from.", .saved = false,
         .onlyFor = "export"},
        {.name = "max_clip_seconds", .type = Number, .fallback = 25.0, .group = Output,
         .help = "The longest clip that is cut.", .min = 1, .max = 3600, .unit = "s", .saved = false, .onlyFor = "align"},
        {.name = "resume_from_checkpoint", .type = PathOrName, .fallback = kUnset, .group = Output,
         .help = "A checkpoint folder, or true for the run's newest whole one. A transcription goes on with the "
                 "recordings that it has not done.", .saved = false, .alsoFor = {"transcribe"}},
        {.name = "save_strategy", .type = Text, .fallback = "steps", .group = Output,
         .help = "When to write checkpoints. A stopped run always writes one. best writes only best/, as no does.",
         .choices = {"no", "steps", "epoch", "best"}},
        {.name = "save_steps", .type = Number, .fallback = 500.0, .group = Output,
         .help = "Updates between checkpoints; below 1, a share of all.", .min = 1e-6},
        {.name = "save_total_limit", .type = Integer, .fallback = kUnset, .group = Output,
         .help = "Keep only the newest so many checkpoints. best/ is always kept."},
        {.name = "logging_steps", .type = Number, .fallback = 500.0, .group = Output,
         .help = "Updates between rows of trainer_state.json. events.jsonl has every update.", .min = 1e-6},
        {.name = "logging_strategy", .type = Text, .fallback = "steps", .group = Output,
         .help = "When to add a row to trainer_state.json, besides at the end.", .choices = {"no", "steps", "epoch"}},
        {.name = "logging_first_step", .type = Flag, .fallback = false, .group = Output,
         .help = "Also add a row for the first update."},
        {.name = "report_to", .type = List, .fallback = Json::array(), .group = Output,
         .help = "TensorBoard events are always written. With wandb, the command that uploads them is printed."},

        {.name = "devices", .type = Text, .fallback = "auto", .group = Hardware,
         .help = "GPU numbers or UUIDs such as 0,2; all; cpu; or cpu:N for N ranks. auto is every idle GPU, else the "
                 "busy one with the most room, else cpu.", .tags = kInference, .alsoFor = {"doctor"}},
        {.name = "precision", .type = Text, .fallback = "auto", .group = Hardware,
         .help = "Of matrix products. auto is bf16 where the hardware has it, fp16 on other GPUs, and fp32 on other CPUs and "
                 "for scoring on any CPU. int8 is the fastest way to transcribe or score on a CPU.",
         .choices = {"auto", "fp32", "bf16", "fp16", "int8"}, .tags = kInference | kMemory},
        {.name = "bf16", .type = Flag, .fallback = false, .group = Hardware,
         .help = "Short for --precision bf16.", .choiceOf = "precision", .saved = false, .tags = kInference},
        {.name = "fp16", .type = Flag, .fallback = false, .group = Hardware,
         .help = "Short for --precision fp16.", .choiceOf = "precision", .saved = false, .tags = kInference},
        {.name = "kernels", .type = Text, .fallback = "auto", .group = Hardware,
         .help = "auto uses wavtune's own fused kernels where they pass their check at start-up; aten uses only PyTorch's.",
         .choices = {"auto", "aten"}, .tags = kInference, .alsoFor = {"doctor"}},
        {.name = "loss_scale", .type = Number, .fallback = 0.0, .group = Hardware,
         .help = "In fp16, a fixed factor for the loss. With 0 it follows the gradients.", .max = 0x1p32},
        {.name = "initial_scale_power", .type = Integer, .fallback = 16, .group = Hardware,
         .help = "The search for the first loss scale starts at 2 to this power.", .max = 64},
        {.name = "loss_scale_window", .type = Integer, .fallback = 1000, .group = Hardware,
         .help = "Updates without an overflow after which the loss scale doubles.", .min = 1},
        {.name = "loss_scale_hysteresis", .type = Integer, .fallback = 1, .group = Hardware,
         .help = "Overflows since the loss scale last doubled that it takes to halve it."},
        {.name = "min_loss_scale", .type = Number, .fallback = kUnset, .group = Hardware,
         .help = "The loss scale never drops below this. If not set, 1/1024.", .min = 1e-9},
        {.name = "memory_limit", .type = Text, .fallback = kUnset, .group = Hardware,
         .help = "Per device, such as 14GiB. If not set, what is free, less headroom on a GPU with a display.",
         .check = [](const std::string& text) { parseByteCount(text, "memory_limit"); }, .tags = kInference | kMemory},
        {.name = "deepspeed", .type = Settings, .fallback = kUnset, .group = Hardware,
         .help = "A DeepSpeed config file. Its settings become options, so the run's own config does without it.",
         .saved = false},
        {.name = "zero_stage", .type = Text, .fallback = "auto", .group = Hardware,
         .help = "What the devices split among them: 0 nothing, 1 the optimizer, 2 the gradients too, 3 the weights too.",
         .choices = {"auto", "0", "1", "2", "3"}, .tags = kInference | kMemory},
        {.name = "offload_optimizer", .type = Text, .fallback = "auto", .group = Hardware,
         .help = "Where the optimizer's state is kept, and from ZeRO stage 2 the gradients.",
         .choices = {"auto", "none", "cpu", "nvme"}, .tags = kMemory},
        {.name = "offload_param", .type = Text, .fallback = "auto", .group = Hardware,
         .help = "Where the weights are kept. It needs ZeRO stage 3.", .choices = {"auto", "none", "cpu", "nvme"},
         .tags = kInference | kMemory},
        {.name = "nvme_path", .type = Path, .fallback = kUnset, .group = Hardware,
         .help = "A folder on a fast disk, for state that is offloaded to nvme.", .tags = kInference | kMemory},
        {.name = "reduce_precision", .type = Text, .fallback = "auto", .group = Hardware,
         .help = "half halves the gradients' traffic between devices, and rounds them. auto is half between GPUs "
                 "that compute in half precision and have a slow link.", .choices = {"auto", "fp32", "half"}, .tags = kMemory},
        {.name = "gradient_checkpointing", .type = Flag, .fallback = kUnset, .group = Hardware,
         .help = "Save memory by recomputing each block for its backward pass. If not set, as many as need be.",
         .aliases = {"activation_checkpointing"}, .tags = kMemory},
        {.name = "pass_seconds", .type = Number, .fallback = kUnset, .group = Hardware,
         .help = "The most audio that a device works on at once. It changes speed and memory, not results. "
                 "If not set, what suits the device.", .min = 0.1, .unit = "s", .tags = kInference | kMemory},
        {.name = "feature_cache_size", .type = Text, .fallback = "40GiB", .group = Hardware,
         .help = "Disk space in the run folder for the output of the frozen blocks at the bottom, or none. An hour takes "
                 "370 to 740 MB.",
         .check = [](const std::string& text) { parseCacheSize(text); }},
        {.name = "profile", .type = Flag, .fallback = false, .group = Hardware,
         .help = "Measure where an update's time goes. The terminal and Monitor show it."},
        {.name = "dataloader_num_workers", .type = Integer, .fallback = 0, .group = Hardware,
         .help = "Threads per rank that decode audio; 0 chooses.", .max = 256, .tags = kScoring},
        {.name = "ddp_timeout", .type = Integer, .fallback = 1800, .group = Hardware,
         .help = "How long a rank may be stopped, or the whole run stand still, before it fails.",
         .min = 1, .max = 1e6, .unit = "s", .tags = kScoring, .alsoFor = {"doctor"}},
        {.name = "join_timeout", .type = Integer, .fallback = 30, .group = Hardware,
         .help = "How long the ranks may stand still before their first all-reduce has ended, within --ddp_timeout.",
         .min = 1, .max = 1e6, .unit = "s", .tags = kInference, .alsoFor = {"doctor"}},
        {.name = "max_restarts", .type = Integer, .fallback = 0, .group = Hardware,
         .help = "How many times a run whose rank has died or hung goes on by itself from its last checkpoint.",
         .max = 1000},
        {.name = "assume_gpus", .type = Text, .fallback = kUnset, .group = Hardware,
         .help = "For `wavtune plan`: GPUs that are not here, such as 4x16GiB or 24GiB,16GiB.",
         .check = [](const std::string& text) { parseGpuSizes(text); }, .saved = false, .onlyFor = "plan"},
        {.name = "assume_clip_seconds", .type = Number, .fallback = kUnset, .group = Hardware,
         .help = "For `wavtune plan`: training clips of this length, instead of a dataset.",
         .min = 0.1, .max = 3600, .unit = "s", .saved = false, .onlyFor = "plan"},
    };
    // clang-format on
    return table;
}

std::vector<std::string> optionsTagged(unsigned mask) {
    std::vector<std::string> names;
    for (const OptionSpec& spec : optionTable()) {
        if (spec.hasTag(mask)) {
            names.emplace_back(spec.name);
        }
    }
    return names;
}

std::vector<std::string> optionsThatDiffer(const std::vector<Json>& saved) {
    std::vector<std::string> names;
    for (const OptionSpec& spec : optionTable()) {
        const auto valueIn = [&](const Json& run) {
            return run.value(std::string(spec.name), spec.fallback);
        };
        // These two are results of a run, rather than choices.
        if (spec.name != "output_dir" && spec.name != "held_out_clips" &&
            std::ranges::adjacent_find(saved, std::not_equal_to(), valueIn) != saved.end()) {
            names.emplace_back(spec.name);
        }
    }
    return names;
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

}  // namespace wavtune::config
