#include "core/launch/control/run_control.h"

#include <csignal>

#include "core/base/format.h"
#include "core/base/reporter.h"
#include "core/config/places.h"
#include "core/launch/options/config_file.h"
#include "core/launch/results/held_out_clips.h"

namespace wavtune::launch {
namespace {

train::RunProcess launchListed(const fs::path& trainer, const config::Options& options,
                               std::vector<std::string> arguments, const EnvironmentChanges& environment,
                               const std::vector<std::string>& devices) {
    train::KnownRun run{.folder = options.text("output_dir"), .devices = devices};
    if (goesToSlurm(options)) {
        arguments.insert(arguments.begin(), {"job", run.folder, "--"});
        run.process = train::RunProcess(
            {options.integer("slurm_minutes"), options.integer("slurm_gpus"), options.integer("slurm_cpus"),
             options.text("slurm_partition"), options.text("slurm_account"), options.text("slurm_memory")},
            trainer, arguments, environment);
        run.devices = {train::kClusterClaim};
    } else {
        run.process = train::RunProcess(trainer, arguments, environment);
    }
    SilentReporter silent;  // The run itself warns if the list cannot be written.
    train::rememberRun(run, silent);
    return run.process;
}

const char* commandOf(const Json& savedOptions) {
    return config::transcribes(savedOptions) ? "transcribe" : "train";
}

const char* commandOf(const train::RunFolder& folder) {
    return commandOf(fs::exists(folder.config()) ? readJsonObject(folder.config()) : Json());
}

/// After `run` comes `run-2`, and after that `run-3`.
fs::path freshFolderBeside(const fs::path& folder) {
    std::string stem = folder.filename();
    if (const size_t dash = stem.find_last_not_of("0123456789");
        dash != std::string::npos && stem[dash] == '-' && stem.size() - dash <= 3 &&
        fs::exists(folder.parent_path() / stem.substr(0, dash))) {
        stem.resize(dash);
    }
    for (int number = 2;; ++number) {
        fs::path candidate = folder.parent_path() / fmt::format("{}-{}", stem, number);
        if (!fs::exists(candidate)) {
            return candidate;
        }
    }
}

}  // namespace

train::RunFolder findRunFolder(const fs::path& path) {
    fs::path root = fs::weakly_canonical(fs::absolute(path));
    if (const train::RunFolder around(root.parent_path());
        !root.has_filename() || root == around.config() || root == around.events()) {
        root = around.root();
    }
    train::RunFolder folder(root);
    if (fs::is_regular_file(folder.events())) {
        folder.requireKnownFormat();
        return folder;
    }
    if (const train::RunProcess process = train::knownRunIn(root).process;
        process.isAlive() || !process.failure().empty()) {
        return folder;
    }
    if (!fs::exists(root)) {
        throw InputError("{} does not exist", root.string());
    }
    throw InputError("{} is not a run folder: it has no events.jsonl. Choose a run's output_dir",
                     root.string());
}

train::RunProcess startRun(const fs::path& trainer, const config::Options& options,
                           EnvironmentChanges environment, const std::vector<std::string>& devices) {
    options.require("output_dir");
    const fs::path config = train::freshLaunchFile(".json");
    writeConfigFile(config, options);
    std::vector<std::string> arguments = {commandOf(options.saved()), config};
    for (const config::OptionSpec& spec : config::optionTable()) {
        const Json& value = options.value(spec.name);
        if (spec.saved || value == spec.fallback) {
            continue;
        }
        if (spec.name == "token") {
            environment["HF_TOKEN"] = value.get<std::string>();
        } else {
            arguments.push_back(fmt::format("--{}", spec.name));
            arguments.push_back(asText(value));
        }
    }
    return launchListed(trainer, options, arguments, environment, devices);
}

train::RunProcess resumeRun(const fs::path& trainer, const train::RunFolder& folder,
                            std::optional<int64_t> maxSteps) {
    std::vector<std::string> arguments = {commandOf(folder), folder.config(), "--resume_from_checkpoint",
                                          "true"};
    if (maxSteps) {
        arguments.push_back(fmt::format("--max_steps={}", *maxSteps));
    }
    config::Options options;
    applyConfigFile(folder.config(), options);
    options.set("output_dir", folder.root().native());
    return launchListed(trainer, options, arguments, {}, {});
}

void signalRun(const train::RunFolder& folder, int signal) {
    if (const train::RunProcess known = train::knownRunIn(folder.root()).process;
        !known.job().empty() && known.signal(signal)) {
        return;
    }
    const std::optional<int> owner = folder.owner();
    if (!owner) {
        throw InputError("the run in {} is not training now, or was started elsewhere",
                         folder.root().string());
    }
    // A lock held on another machine or in another container has no usable id, and kill(2) would take zero or
    // less for a whole group of processes.
    if (*owner <= 0 || kill(*owner, signal) != 0) {
        throw InputError("the run in {} belongs to another user or machine; steer it where it was started",
                         folder.root().string());
    }
}

config::Options clonedOptions(const train::RunFolder& folder) {
    config::Options options;
    applyConfigFile(folder.config(), options);
    inheritHeldOutClips(folder.root(), options);
    options.set("output_dir", freshFolderBeside(folder.root()).string());
    return options;
}

config::Options optionsStartingFrom(const train::RunFolder& folder, const fs::path& model) {
    config::Options options = clonedOptions(folder);
    options.set("model_name_or_path", model.string());
    options.set("model_revision", nullptr);
    // The trained head is the reason to start here.
    if (options.text("vocab") == "rebuild") {
        options.set("vocab", nullptr);
    }
    return options;
}

std::string resumeCommandOf(const train::RunFolder& folder) {
    return fmt::format("wavtune {} {} --resume_from_checkpoint true", commandOf(folder),
                       shellWord(folder.config().native()));
}

}  // namespace wavtune::launch
