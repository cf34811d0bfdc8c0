#include "core/commands/cli/command_table.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/commands/cli/commands.h"
#include "core/commands/cli/review_commands.h"
#include "core/config/options.h"

namespace wavtune {
namespace {

bool usesNone(const OptionSpec& /*spec*/) {
    return false;
}

bool isNamed(const OptionSpec& spec, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, spec.name) > 0;
}

bool concernsDecoding(const OptionSpec& spec) {
    return isNamed(spec, {"language_model", "hotwords", "hotword_weight", "beam_width", "lm_alpha", "lm_beta",
                          "lm_unk_score_offset", "save_logits"});
}

bool concernsTranscription(const OptionSpec& spec) {
    return concernsDecoding(spec) ||
           isNamed(spec, {"model_name_or_path", "model_revision", "target_language", "cache_dir", "token",
                          "chunk_length_s", "stride_length_s", "per_device_eval_batch_size", "devices",
                          "pass_seconds", "precision", "bf16", "fp16", "memory_limit", "zero_stage",
                          "offload_param", "nvme_path", "kernels", "join_timeout"});
}

bool concernsReading(const OptionSpec& spec) {
    return isNamed(spec, {"audio_column_name", "text_column_name", "speaker_column_name", "text_encoding",
                          "sheet_name", "tier", "dataset_config_name", "cache_dir", "token"});
}

bool concernsText(const OptionSpec& spec) {
    return isNamed(spec, {"words_to_ignore", "text_replacements", "text_case", "text_language", "text_units",
                          "orthography", "ignore_unknown_characters", "chars_to_ignore", "keep_punctuation"});
}

bool concernsEvaluation(const OptionSpec& spec) {
    return concernsTranscription(spec) || concernsReading(spec) || concernsText(spec) ||
           spec.name == "corrections" ||
           isNamed(spec, {"task",
                          "label_column_name",
                          "eval_file",
                          "eval_sets",
                          "test_file",
                          "test_split_name",
                          "choose_on_test_data",
                          "train_on_all_clips",
                          "dataset_name",
                          "dataset_config_name",
                          "eval_split_name",
                          "max_eval_samples",
                          "output_dir",
                          "overwrite_output_dir",
                          "ctc_loss_reduction",
                          "dataloader_num_workers",
                          "ddp_timeout",
                          "do_eval",
                          "eval_holdout",
                          "train_file",
                          "train_split_name",
                          "min_duration_in_seconds",
                          "max_duration_in_seconds"});
}

}  // namespace

const std::vector<Command>& commands() {
    static const std::vector<Command> all = {
        {"train",
         "[CONFIG.json] [--option value ...] [--detach | --queue] [--json]",
         "Fine-tune a model. Flags override the file.",
         trainCommand,
         {"json", "markdown", "detach", "queue"},
         [](const OptionSpec& spec) { return spec.onlyFor.empty(); },
         /*spansRanks=*/true},
        {"eval",
         "RUN | --model_name_or_path M --eval_file D --output_dir O [--json]",
         "Score a run's model, or any other, on a dataset.",
         evalRunOrModelCommand,
         {"json"},
         concernsEvaluation,
         /*spansRanks=*/true},
        {"transcribe",
         "--model_name_or_path M AUDIO... [--output_format F] [--output_dir O] [--json]",
         "Turn recordings of any length, or folders of them, into text, subtitles or annotations.",
         transcribeCommand,
         {"json"},
         [](const OptionSpec& spec) {
             return concernsTranscription(spec) ||
                    isNamed(spec, {"output_dir", "overwrite_output_dir", "output_format"});
         }},
        {"align",
         "--model_name_or_path M --output_dir O AUDIO TEXT | FOLDER [--cut_audio] [--json]",
         "Cut long recordings with untimed transcripts into training clips.",
         alignCommand,
         {"json", "cut_audio"},
         [](const OptionSpec& spec) {
             return (concernsTranscription(spec) && !concernsDecoding(spec)) ||
                    isNamed(spec, {"output_dir", "overwrite_output_dir", "output_format", "max_clip_seconds",
                                   "text_encoding"});
         }},
        {"lm",
         "[RUN] [--ngram_text FILE... | --language_model FILE] [--json]",
         "Build a language model from a run's training text or from text files, and tune its weights.",
         lmCommand,
         {"json"},
         [](const OptionSpec& spec) {
             return spec.onlyFor == "lm" || (concernsEvaluation(spec) && !spec.name.starts_with("hotword"));
         }},
        {"labels",
         "RUN [--training_set] | DATA --model_name_or_path M [--output_dir O] [--list] [--json]",
         "Rank clips by how likely their transcripts are wrong, and name the suspect words.",
         labelsCommand,
         {"json", "list", "training_set"},
         [](const OptionSpec& spec) { return concernsEvaluation(spec) && !concernsDecoding(spec); }},
        {"check",
         "DATA [--eval_file D] [--clean_manifest FILE] [--json] [--list]",
         "Say what is in a dataset, and what is wrong with it.",
         checkCommand,
         {"json", "list"},
         [](const OptionSpec& spec) {
             return concernsReading(spec) || concernsText(spec) ||
                    isNamed(spec, {"task", "label_column_name", "eval_file", "clean_manifest"});
         }},
        {"plan",
         "[CONFIG.json] [--option value ...] [--json]",
         "Say how much memory a run needs on each device, and which settings it would take.",
         planCommand,
         {"json"},
         [](const OptionSpec&) { return true; }},
        {"doctor",
         "[--devices D] [--self_test] [--json]",
         "Show the devices and libraries, and time a collective. --self_test also checks their results.",
         doctorCommand,
         {"json", "self_test"},
         [](const OptionSpec& spec) {
             return isNamed(spec, {"devices", "kernels", "ddp_timeout", "join_timeout"});
         },
         /*spansRanks=*/true},
        {"demo",
         "[--option value ...]",
         "Teach an English model Italian, in a few minutes.",
         demoCommand,
         {},
         [](const OptionSpec& spec) { return spec.group != OptionGroup::Data; }},
        {"errors",
         "RUN [speaker | duration | words | COLUMN ...] [--all] [--json]",
         "Say where a run's errors are, and which words and letters it confuses.",
         errorsCommand,
         {"json", "all"},
         usesNone},
        {"compare",
         "A B [--json]",
         "Compare two runs or checkpoints on the same clips, and say if the difference is significant.",
         compareCommand,
         {"json"},
         usesNone},
        {"inspect",
         "RUN CLIP [--frames] [--json]",
         "Show one clip at each evaluation, its reference's times, and each frame's letters.",
         inspectCommand,
         {"json", "frames"},
         usesNone},
        {"correct",
         "RUN [CLIP (TEXT | --exclude | --restore)] [--json]",
         "Correct or exclude a clip of a run, or list the corrections. The data itself is not changed.",
         correctCommand,
         {"json", "exclude", "restore"},
         usesNone},
        {"retrain",
         "RUN [--option value ...] [--detach | --queue] [--json]",
         "Train again with a run's settings and its corrections, in a new folder beside it.",
         retrainCommand,
         {"json", "detach", "queue"},
         [](const OptionSpec& spec) { return spec.onlyFor.empty(); }},
        {"report",
         "RUN [FILE.html] [--no_audio]",
         "Write one web page with a run's curves, scores, settings and worst clips.",
         reportCommand,
         {"no_audio"},
         usesNone},
        {"status",
         "[RUN] [--json]",
         "Say how a run is doing, or list the known runs.",
         statusCommand,
         {"json"},
         usesNone},
        {"save",
         "RUN",
         "Have a run write a checkpoint now, and print its folder.",
         saveCommand,
         {},
         usesNone},
        {"stop", "RUN", "Have a run write a checkpoint and end.", stopCommand, {}, usesNone},
        {"queue",
         "[remove ID | first ID | start | run] [--json]",
         "List or change the runs that wait for their devices.",
         queueCommand,
         {"json"},
         usesNone,
         /*spansRanks=*/false,
         {"remove", "first", "start", "run"}},
        {"runtime",
         "[fetch [--gpu | --cpu] [--yes] | use FOLDER] [--json]",
         "Say which PyTorch libraries are in use, download them, or name those of a Python environment.",
         runtimeCommand,
         {"json", "gpu", "cpu", "yes"},
         usesNone,
         /*spansRanks=*/false,
         {"fetch", "use"}},
        {"gui", "[RUN_FOLDER | CONFIG.json | --demo]", "Open the window.", guiCommand, {"demo"}, usesNone},
    };
    return all;
}

const Command& commandNamed(const std::string& name) {
    const auto found = std::ranges::find(commands(), name, &Command::name);
    if (found != commands().end()) {
        return *found;
    }
    std::vector<std::string_view> names(commands().size());
    std::ranges::transform(commands(), names.begin(), &Command::name);
    throw InputError("unknown command {:.80}.{} `wavtune --help` lists them.", name,
                     suggestNearest(name, names));
}

}  // namespace wavtune
