#include "core/base/error.h"
#include "core/base/temporary_files.h"
#include "core/commands/cli/command_table.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/run_supervisor.h"
#include "core/launch/control/run_start.h"
#include "core/launch/control/side_evaluation.h"
#include "core/launch/options/config_file.h"
#include "core/launch/output/folder_contents.h"

namespace wavtune::commands {
namespace {

config::Options optionsInConfig(const fs::path& config) {
    return askedOptions(config::CommandLine({}, {}).withPositionals({config}));
}

/// The folder of a run, or of one of its models, that the argument stands for. A training config stands for
/// the run that it has made.
std::optional<fs::path> runMeantBy(const fs::path& argument) {
    if (fs::is_directory(argument) && isFromRun(argument)) {
        return fs::canonical(argument);
    }
    const config::Options config = optionsInConfig(argument);
    if (!config.has("output_dir")) {
        return std::nullopt;
    }
    const train::RunFolder run(config.text("output_dir"));
    const launch::FolderContents contents(run.root());
    std::error_code missing;
    const bool isItsConfig = (contents.holdsRun && fs::equivalent(argument, run.config(), missing)) ||
                             (contents.holdsTraining && launch::asksToTrain(config));
    return isItsConfig ? std::optional(run.root()) : std::nullopt;
}

/// The config may have been given other data or devices since the run.
void takeDataAndDevices(const config::Options& config, config::Options& options) {
    for (const config::OptionSpec& spec : config::optionTable()) {
        if ((spec.group == config::OptionGroup::Data || spec.group == config::OptionGroup::Hardware) &&
            commandNamed("eval").takes(spec) && !config.isUntouched(spec.name)) {
            options.set(spec.name, config.value(spec.name));
        }
    }
}

config::Options optionsToScore(const fs::path& folder, const train::RunFolder& run,
                               const fs::path& argument) {
    if (!launch::FolderContents(run.root()).holdsTraining) {
        config::Options options = optionsInConfig(run.config());
        options.set("output_dir", nullptr);
        return options;
    }
    config::Options options = optionsToEvaluateAgain(folder);
    if (std::error_code missing;
        !fs::is_directory(argument) && !fs::equivalent(argument, run.config(), missing)) {
        takeDataAndDevices(optionsInConfig(argument), options);
    }
    return options;
}

}  // namespace

void evalRunOrModelCommand(const config::CommandLine& line) {
    const std::optional<fs::path> folder =
        line.positionals().size() == 1 ? runMeantBy(line.positionals().front()) : std::nullopt;
    if (!folder) {
        evalCommand(line);
        return;
    }
    const train::RunFolder run(fs::exists(train::RunFolder(*folder).config()) ? *folder
                                                                              : folder->parent_path());
    config::Options options = optionsToScore(*folder, run, line.positionals().front());
    line.applyTo(options);
    if (!options.has("model_name_or_path")) {
        throw InputError("the run in {} has no model yet; wait for its first checkpoint",
                         run.root().string());
    }
    fs::path madeFolder;
    if (!options.has("output_dir")) {
        madeFolder = launch::prepareSideEvaluation({}, train::ReviewFolder(run.root()), {}).folder;
        options.set("output_dir", madeFolder.string());
    }
    const TemporaryFolder scratch;
    const fs::path config = fs::path(scratch.path()) / "eval.json";
    try {
        launch::writeConfigFile(config, options);
        evalCommand(line.withPositionals({config}));
    } catch (const std::exception&) {
        std::error_code notEmpty;
        fs::remove(madeFolder, notEmpty);
        throw;
    }
}

}  // namespace wavtune::commands
