#include "core/base/error.h"
#include "core/base/temporary_files.h"
#include "core/commands/cli/command_table.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/run_supervisor.h"
#include "core/launch/control/run_start.h"
#include "core/launch/control/side_evaluation.h"
#include "core/launch/options/config_file.h"
#include "core/launch/output/folder_contents.h"

namespace wavtune {
namespace {

Options optionsInConfig(const fs::path& config) {
    return askedOptions(CommandLine({}, {}).withPositionals({config}));
}

/// The folder of a run, or of one of its models, that the argument stands for. A training config stands for
/// the run that it has made.
std::optional<fs::path> runMeantBy(const fs::path& argument) {
    if (fs::is_directory(argument) && isFromRun(argument)) {
        return fs::canonical(argument);
    }
    const Options config = optionsInConfig(argument);
    if (!config.has("output_dir")) {
        return std::nullopt;
    }
    const RunFolder run(config.text("output_dir"));
    const FolderContents contents(run.root());
    std::error_code missing;
    const bool isItsConfig = (contents.holdsRun && fs::equivalent(argument, run.config(), missing)) ||
                             (contents.holdsTraining && asksToTrain(config));
    return isItsConfig ? std::optional(run.root()) : std::nullopt;
}

/// The config may have been given other data or devices since the run.
void takeDataAndDevices(const Options& config, Options& options) {
    for (const OptionSpec& spec : optionTable()) {
        if ((spec.group == OptionGroup::Data || spec.group == OptionGroup::Hardware) &&
            commandNamed("eval").takes(spec) && !config.isUntouched(spec.name)) {
            options.set(spec.name, config.value(spec.name));
        }
    }
}

Options optionsToScore(const fs::path& folder, const RunFolder& run, const fs::path& argument) {
    if (!FolderContents(run.root()).holdsTraining) {
        Options options = optionsInConfig(run.config());
        options.set("output_dir", nullptr);
        return options;
    }
    Options options = optionsToEvaluateAgain(folder);
    if (std::error_code missing;
        !fs::is_directory(argument) && !fs::equivalent(argument, run.config(), missing)) {
        takeDataAndDevices(optionsInConfig(argument), options);
    }
    return options;
}

}  // namespace

void evalRunOrModelCommand(const CommandLine& line) {
    const std::optional<fs::path> folder =
        line.positionals().size() == 1 ? runMeantBy(line.positionals().front()) : std::nullopt;
    if (!folder) {
        evalCommand(line);
        return;
    }
    const RunFolder run(fs::exists(RunFolder(*folder).config()) ? *folder : folder->parent_path());
    Options options = optionsToScore(*folder, run, line.positionals().front());
    line.applyTo(options);
    if (!options.has("model_name_or_path")) {
        throw InputError("the run in {} has no model yet; wait for its first checkpoint",
                         run.root().string());
    }
    fs::path madeFolder;
    if (!options.has("output_dir")) {
        madeFolder = prepareSideEvaluation({}, ReviewFolder(run.root()), {}).folder;
        options.set("output_dir", madeFolder.string());
    }
    const TemporaryFolder scratch;
    const fs::path config = fs::path(scratch.path()) / "eval.json";
    try {
        writeConfigFile(config, options);
        evalCommand(line.withPositionals({config}));
    } catch (const std::exception&) {
        std::error_code notEmpty;
        fs::remove(madeFolder, notEmpty);
        throw;
    }
}

}  // namespace wavtune
