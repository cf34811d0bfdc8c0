#include "core/commands/cli/command_table.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/commands/cli/commands.h"
#include "core/config/options.h"

namespace wavtune::commands {
namespace {

constexpr unsigned kRun = config::kRunData | config::kRunSetting;
constexpr unsigned kEvaluation = config::kInference | config::kReading | config::kTextRules |
                                 config::kEvalData | config::kHoldout | config::kScoring;

}  // namespace

bool Command::takes(const config::OptionSpec& spec) const {
    return spec.hasTag(optionTags) || spec.onlyFor == name || std::ranges::count(spec.alsoFor, name) > 0;
}

const std::vector<Command>& commandTable() {
    static const std::vector<Command> all = {
        {"train",
         "[CONFIG.json] [--option value ...] [--detach | --queue] [--json]",
         "Fine-tune a model. Flags override the file.",
         trainCommand,
         {"json", "markdown", "detach", "queue"},
         kRun,
         /*spansRanks=*/true},
        {"sweep",
         "[CONFIG.json] --vary OPTION=A,B ... --output_dir O [--option value ...] [--detach] [--json]",
         "Train every combination of the values, each on the fewest devices, and rank them.",
         sweepCommand,
         {"json", "detach"},
         kRun},
        {"eval",
         "RUN | --model_name_or_path M --eval_file D --output_dir O [--json]",
         "Score a run's model, or any other, on a dataset.",
         evalRunOrModelCommand,
         {"json"},
         kEvaluation | config::kDecoding | config::kHotWords,
         /*spansRanks=*/true},
        {"transcribe",
         "--model_name_or_path M AUDIO... [--output_format F] [--output_dir O [--detach | --queue]] [--json]",
         "Turn recordings of any length, or folders of them, into text, subtitles or annotations.",
         transcribeCommand,
         {"json", "detach", "queue"},
         config::kInference | config::kDecoding | config::kHotWords},
        {"align",
         "--model_name_or_path M --output_dir O AUDIO TEXT | FOLDER [--cut_audio] [--json]",
         "Cut long recordings with untimed transcripts into training clips.",
         alignCommand,
         {"json", "cut_audio"},
         config::kInference},
        {"lm",
         "[RUN] [--ngram_text FILE... | --language_model FILE] [--json]",
         "Build a language model from a run's training text or from text files, and tune its weights.",
         lmCommand,
         {"json"},
         kEvaluation | config::kDecoding},
        {"export",
         "RUN --output_dir O [--weights fp16 | int8] [--onnx] [--with_language_model] "
         "[--push_to_hub --hub_model_id OWNER/NAME [--hub_private_repo false] [--yes]] [--json]",
         "Write a run's best model as a folder to hand over, with nothing private in it, and publish that if "
         "asked.",
         exportCommand,
         {"json", "yes"}},
        {"elan",
         "MODEL",
         "Fill a tier for ELAN, which starts this command itself.",
         elanCommand,
         {},
         config::kInference | config::kDecoding | config::kHotWords},
        {"labels",
         "RUN [--training_set] | DATA --model_name_or_path M [--output_dir O] [--list] [--json]",
         "Rank clips by how likely their transcripts are wrong, and name the suspect words.",
         labelsCommand,
         {"json", "list", "training_set"},
         kEvaluation},
        {"check",
         "DATA [--eval_file D] [--clean_manifest FILE] [--json] [--list]",
         "Say what is in a dataset, and what is wrong with it.",
         checkCommand,
         {"json", "list"},
         config::kReading | config::kTextRules},
        {"plan",
         "[CONFIG.json] [--option value ...] [--json]",
         "Say how much memory a run needs on each device, and which settings it would take.",
         planCommand,
         {"json"},
         kRun},
        {"doctor",
         "[--devices D] [--self_test] [--json]",
         "Show the devices and libraries, and time a collective. --self_test also checks their results.",
         doctorCommand,
         {"json", "self_test"},
         0,
         /*spansRanks=*/true},
        {"demo",
         "[--option value ...]",
         "Teach an English model Italian, in a few minutes.",
         demoCommand,
         {},
         config::kRunSetting},
        {"errors",
         "RUN [speaker | duration | words | COLUMN ...] [--all] [--json]",
         "Say where a run's errors are, and which words and letters it confuses.",
         errorsCommand,
         {"json", "all"}},
        {"compare",
         "RUN RUN... [--json]",
         "Compare runs or checkpoints on the same clips, and say if the differences are significant.",
         compareCommand,
         {"json"}},
        {"inspect",
         "RUN CLIP [--frames] [--json]",
         "Show one clip at each evaluation, its reference's times, and each frame's letters.",
         inspectCommand,
         {"json", "frames"}},
        {"correct",
         "RUN [CLIP (TEXT | --exclude | --restore)] [--json]",
         "Correct or exclude a clip of a run, or list the corrections. The data itself is not changed.",
         correctCommand,
         {"json", "exclude", "restore"}},
        {"retrain",
         "RUN [--option value ...] [--detach | --queue] [--json]",
         "Train again with a run's settings, corrections and checked lines, in a new folder beside it.",
         retrainCommand,
         {"json", "detach", "queue"},
         kRun},
        {"suggest",
         "FOLDER [--json]",
         "List the lines of a transcription that are most worth checking next.",
         suggestCommand,
         {"json"}},
        {"locate",
         "RUN FOLDER",
         "Find the recordings of a run or a transcription that have moved into that folder.",
         locateCommand,
         {}},
        {"report",
         "RUN [FILE.html] [--no_audio]",
         "Write one web page with a run's curves, scores, settings and worst clips.",
         reportCommand,
         {"no_audio"}},
        {"status",
         "[RUN] [--json]",
         "Say how a run is doing, or list the known runs.",
         statusCommand,
         {"json"}},
        {"save", "RUN", "Have a run write a checkpoint now, and print its folder.", saveCommand, {}},
        {"stop", "RUN", "Have a run write a checkpoint and end.", stopCommand, {}},
        {"free",
         "RUN",
         "Delete the checkpoints of a run that has ended, but for those that are still needed.",
         freeCommand,
         {}},
        {"queue",
         "[remove ID | first ID | start | run] [--json]",
         "List or change the runs that wait for their devices.",
         queueCommand,
         {"json"},
         0,
         /*spansRanks=*/false,
         {"remove", "first", "start", "run"}},
        {"hosts",
         "[add NAME | install NAME [--yes] | remove NAME | run NAME -- COMMAND...] [--json]",
         "List the servers, add one by its SSH name, install wavtune on it, or run a command of wavtune's "
         "there.",
         hostsCommand,
         {"json", "yes"},
         0,
         /*spansRanks=*/false,
         {"add", "install", "remove", "run"}},
        {"serve", "", "Answer another wavtune, which starts this command through ssh.", serveCommand, {}},
        {"job",
         "FOLDER -- COMMAND...",
         "Train inside a job of Slurm's, which starts this command itself.",
         jobCommand,
         {}},
        {"runtime",
         "[fetch [--gpu | --cpu] [--yes] | use FOLDER] [--json]",
         "Say which PyTorch libraries are in use, download them, or name those of a Python environment.",
         runtimeCommand,
         {"json", "gpu", "cpu", "yes"},
         0,
         /*spansRanks=*/false,
         {"fetch", "use"}},
        {"gui", "[RUN_FOLDER | CONFIG.json | --demo]", "Open the window.", guiCommand, {"demo"}},
    };
    return all;
}

const Command& commandNamed(const std::string& name) {
    const auto found = std::ranges::find(commandTable(), name, &Command::name);
    if (found != commandTable().end()) {
        return *found;
    }
    std::vector<std::string_view> names(commandTable().size());
    std::ranges::transform(commandTable(), names.begin(), &Command::name);
    throw InputError("unknown command {:.80}.{} `wavtune --help` lists them.", name,
                     config::suggestNearest(name, names));
}

}  // namespace wavtune::commands
