#include <algorithm>
#include <array>
#include <cstdio>

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/base/wording.h"
#include "core/cli/commands.h"
#include "core/cli/launched_command.h"
#include "core/cli/review_commands/review_commands.h"
#include "core/cli/terminal.h"
#include "core/launch/launcher_environment.h"
#include "core/options/reference.h"

namespace wavtune {
namespace {

struct Command {
    std::string_view name;
    std::string_view arguments;
    std::string_view summary;
    void (*run)(const CommandLine&);
    std::set<std::string> switches;
    bool (*usesOption)(const OptionSpec&);
    bool spansRanks = false;  ///< under a launcher, all ranks run it together
};

bool isNamed(const OptionSpec& spec, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, spec.name) > 0;
}

bool concernsDecoding(const OptionSpec& spec) {
    return isNamed(spec, {"language_model", "hotwords", "hotword_weight", "beam_width", "lm_alpha", "lm_beta",
                          "lm_unk_score_offset", "save_logits"});
}

bool concernsTranscription(const OptionSpec& spec) {
    return concernsDecoding(spec) ||
           isNamed(spec,
                   {"model_name_or_path", "model_revision", "cache_dir", "token", "chunk_length_s",
                    "stride_length_s", "per_device_eval_batch_size", "devices", "pass_seconds", "precision",
                    "bf16", "fp16", "memory_limit", "zero_stage", "offload_param", "nvme_path"});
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
           isNamed(spec, {"eval_file", "dataset_name", "dataset_config_name", "eval_split_name",
                          "max_eval_samples", "output_dir", "overwrite_output_dir", "ctc_loss_reduction",
                          "dataloader_num_workers", "ddp_timeout", "do_eval", "eval_holdout", "train_file",
                          "train_split_name", "min_duration_in_seconds", "max_duration_in_seconds"});
}

void guiCommand(const CommandLine& line) {
    const fs::path program = siblingProgram("wavtune-gui");
    if (line.positionals().size() > 1) {
        throw InputError("gui takes one run folder or config file");
    }
    if (environmentValue("DISPLAY").empty() && environmentValue("WAYLAND_DISPLAY").empty() &&
        environmentValue("QT_QPA_PLATFORM").empty()) {
        throw InputError("there is no display for the window; connect with `ssh -X`, or use `wavtune train`");
    }
    const char* target = line.positionals().empty() ? nullptr : line.positionals().front().c_str();
    execl(program.c_str(), program.c_str(), line.hasSwitch("demo") ? "--demo" : target, nullptr);
    throw std::system_error(errno, std::generic_category(), "cannot start " + program.string());
}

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
         "--model_name_or_path M --eval_file D --output_dir O [--json]",
         "Score a model on a dataset.",
         evalCommand,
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
                    isNamed(spec,
                            {"output_dir", "overwrite_output_dir", "output_format", "max_clip_seconds"});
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
             return isNamed(spec, {"devices", "ddp_timeout"});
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
         [](const OptionSpec&) { return false; }},
        {"compare",
         "A B [--json]",
         "Compare two runs or checkpoints on the same clips, and say if the difference is significant.",
         compareCommand,
         {"json"},
         [](const OptionSpec&) { return false; }},
        {"inspect",
         "RUN CLIP [--frames] [--json]",
         "Show one clip at each evaluation, its reference's times, and each frame's letters.",
         inspectCommand,
         {"json", "frames"},
         [](const OptionSpec&) { return false; }},
        {"correct",
         "RUN [CLIP (TEXT | --exclude | --restore)] [--json]",
         "Correct or exclude a clip of a run, or list the corrections. The data itself is not changed.",
         correctCommand,
         {"json", "exclude", "restore"},
         [](const OptionSpec&) { return false; }},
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
         [](const OptionSpec&) { return false; }},
        {"status",
         "[RUN] [--json]",
         "Say how a run is doing, or list the known runs.",
         statusCommand,
         {"json"},
         [](const OptionSpec&) { return false; }},
        {"save",
         "RUN",
         "Have a run write a checkpoint now, and print its folder.",
         saveCommand,
         {},
         [](const OptionSpec&) { return false; }},
        {"stop",
         "RUN",
         "Have a run write a checkpoint and end.",
         stopCommand,
         {},
         [](const OptionSpec&) { return false; }},
        {"queue",
         "[remove ID | first ID | start | run] [--json]",
         "List or change the runs that wait for their devices.",
         queueCommand,
         {"json"},
         [](const OptionSpec&) { return false; }},
        {"gui",
         "[RUN_FOLDER | CONFIG.json | --demo]",
         "Open the window.",
         guiCommand,
         {"demo"},
         [](const OptionSpec&) { return false; }},
    };
    return all;
}

std::string overview() {
    std::string text = "wavtune fine-tunes wav2vec2 speech models.\n\n";
    for (const Command& command : commands()) {
        text += fmt::format("  wavtune {} {}\n      {}\n", command.name, command.arguments, command.summary);
    }
    return text + "\n`wavtune COMMAND --help` lists a command's options.\n";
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

void dispatch(std::span<const std::string> words, std::optional<int> localRank) {
    const std::string first = words.empty() ? "" : words.front();
    if (first == "--help" || first == "-h" || first == "help") {
        fmt::print("{}", overview());
        return;
    }
    if (first == "--version") {
        fmt::print("wavtune {}\n", WAVTUNE_VERSION);
        return;
    }
    const Command& command = commandNamed(first);
    std::set<std::string> switches = command.switches;
    switches.insert("help");
    const CommandLine line(words.subspan(1), switches);
    if (line.hasSwitch("markdown")) {
        fmt::print("{}", optionsAsMarkdown());
    } else if (line.hasSwitch("help") || std::ranges::count(line.positionals(), "-h") > 0) {
        fmt::print("wavtune {} {}\n\n{}\n{}", command.name, command.arguments, command.summary,
                   describeOptions(command.usesOption));
    } else {
        for (const auto& [spec, flag, value] : line.assignments()) {
            if (!command.usesOption(*spec)) {
                Terminal().warning(fmt::format("--{} is not meant for `wavtune {}`; see its --help",
                                               spec->name, command.name));
            }
        }
        catchStopSignals();
        if (const auto place = command.spansRanks ? launchedRank(localRank) : std::nullopt) {
            runAsRank(*place, words, line, command.run);
        } else {
            command.run(line);
        }
    }
}

}  // namespace

int runCommandLine(std::span<const std::string> words) {
    if (words.empty()) {
        std::fputs(overview().c_str(), stderr);
        return kExitBadInput;
    }
    try {
        std::vector<std::string> ownWords(words.begin(), words.end());
        const std::optional<int> localRank = takeLocalRank(ownWords);
        dispatch(ownWords, localRank);
        return 0;
    } catch (const Stopped& stopped) {
        std::fputs("Stopped.\n", stderr);
        return exitStatusOf(stopped);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "error: %s\n", printable(error.what()).c_str());
        return exitStatusOf(error);
    }
}

}  // namespace wavtune
