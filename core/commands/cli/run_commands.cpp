#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/reporter.h"
#include "core/commands/cli/commands.h"
#include "core/commands/demo/demo.h"
#include "core/commands/terminal/run_supervisor.h"
#include "core/commands/terminal/terminal.h"
#include "core/config/starting_points.h"
#include "core/config/value_syntax.h"
#include "core/launch/control/run_control.h"
#include "core/launch/control/run_start.h"
#include "core/launch/options/config_file.h"
#include "core/launch/options/interpretation.h"
#include "core/launch/prepare/fixed_settings.h"
#include "core/launch/prepare/job_plan.h"
#include "core/launch/prepare/model_setup.h"
#include "core/launch/prepare/prepare.h"
#include "core/launch/workers/rank_info.h"
#include "core/train/memory/run_time.h"
#include "core/train/run/predictions.h"

namespace wavtune::commands {
namespace {

/// A resumed run keeps every option that is not given again.
config::Options resumedOptions(const config::CommandLine& line, const fs::path& runConfig,
                               Reporter& reporter) {
    config::Options before;
    launch::applyConfigFile(runConfig, before);
    config::Options options = trainingOptionsOf(line, reporter, before);
    if (line.hasSwitch("queue") || line.hasSwitch("detach")) {
        return options;  // The run itself lists the changes.
    }
    const Json now = options.saved();
    for (const auto& [name, value] : now.items()) {
        if (value != before.value(name) && name != "recipe" &&
            !config::requireOption(name).hasTag(config::kFixed)) {
            reporter.info(fmt::format("Changed since the run began: --{} {}, from {}.", name, toLine(value),
                                      toLine(before.value(name))));
        }
    }
    return options;
}

bool reportsToWandb(const config::Options& options) {
    return std::ranges::any_of(options.list("report_to"), [](const std::string& name) {
        return config::lowerCasedAscii(name) == "wandb" || config::lowerCasedAscii(name) == "all";
    });
}

void runAndReport(const config::Options& options, const config::CommandLine& line,
                  RunSupervisor& supervisor) {
    listOwnRun(options, supervisor);
    const launch::Job job = launch::prepareJob(options, supervisor);
    if (job.train.empty()) {
        supervisor.info(fmt::format("Scoring the model {}.", options.text("model_name_or_path")));
    }
    claimDevices(job);
    supervisor.run(job);
    const train::RunFolder folder = job.folder();
    supervisor.info(fmt::format("Done. The {} in {}", job.train.empty() ? "predictions are" : "model is",
                                folder.root().string()));
    if (!job.train.empty() && reportsToWandb(options)) {
        supervisor.info(
            fmt::format("To upload the curves to Weights & Biases: wandb sync --sync-tensorboard {}",
                        shellWord(folder.tensorBoard().native())));
    }
    if (line.hasSwitch("json")) {
        Json results = {{"output_dir", folder.root().string()}};
        for (const fs::path& file : {folder.trainResults(), folder.evalResults()}) {
            results.update(fs::exists(file) ? readJsonObject(file) : Json::object());
        }
        fmt::print("{}\n", toLine(results));
    }
}

}  // namespace

config::Options askedOptions(const config::CommandLine& line, config::Options options) {
    const std::vector<std::string>& files = line.positionals();
    if (files.size() > 1 ||
        (files.size() == 1 && !files[0].ends_with(".json") && !fs::is_regular_file(files[0]))) {
        throw InputError("unexpected argument {:.80}; options start with --, and a config file ends in .json",
                         files.back());
    }
    options.inherit();
    if (!files.empty()) {
        if (launch::isDeepSpeedConfig(readJsonObject(files[0]))) {
            throw InputError("{0} is a DeepSpeed file; give it as --deepspeed {0}", files[0]);
        }
        launch::applyConfigFile(files[0], options);
    }
    line.applyTo(options);
    // A preset that is a flag replaces a file's values, as any flag does.
    const auto isFlag = [&line](std::string_view name) {
        return std::ranges::any_of(line.assignments(),
                                   [name](const auto& flag) { return flag.spec->name == name; });
    };
    const config::Options asked = options;
    config::applyPreset(options, [&](std::string_view name) {
        return isFlag("preset") ? isFlag(name) : asked.isGiven(name);
    });
    return options;
}

config::Options optionsOf(const config::CommandLine& line, config::Options options) {
    if (options.text("recipe") == "auto") {
        options.set("recipe", "none");
    }
    Terminal terminal;
    return trainingOptionsOf(line, terminal, std::move(options));
}

config::Options trainingOptionsOf(const config::CommandLine& line, Reporter& reporter,
                                  config::Options options) {
    options = askedOptions(line, std::move(options));
    launch::interpretOptions(options, launch::batchDevicesOf, reporter);
    return options;
}

void trainCommand(const config::CommandLine& line) {
    RunSupervisor supervisor;
    const std::optional<train::RunFolder> run = launch::runToResume(askedOptions(line, {}));
    config::Options options = run && fs::exists(run->config())
                                  ? resumedOptions(line, run->config(), supervisor)
                                  : trainingOptionsOf(line, supervisor);
    const bool detaches = line.hasSwitch("detach") ||
                          (launch::goesToSlurm(options) && environmentValue("SLURM_JOB_ID").empty());
    if (line.hasSwitch("queue") || detaches) {
        launch::takeTaskDefaults(options);  // The config that hands the run over leaves no option untouched.
    }
    if (line.hasSwitch("queue")) {
        queueJob(options, line);
    } else if (detaches) {
        detachJob(options, line);
    } else {
        runAndReport(options, line, supervisor);
    }
}

void evalCommand(const config::CommandLine& line) {
    config::Options options = optionsOf(line);
    options.set("do_train", false);
    options.set("do_eval", true);
    RunSupervisor supervisor;
    runAndReport(options, line, supervisor);
}

void demoCommand(const config::CommandLine& line) {
    config::Options options = demoOptions();
    options.set("output_dir", freshDemoFolder().string());
    options = optionsOf(line, options);
    RunSupervisor supervisor;
    supervisor.info(fmt::format("The demo teaches an English model Italian. Speech: {}.", kDemoCredit));
    listOwnRun(options, supervisor);
    const DemoData data = prepareDemoData(supervisor);
    options.set("train_file", data.trainManifest.string());
    options.set("eval_file", data.evalManifest.string());
    const launch::Job job = launch::prepareJob(options, supervisor);
    claimDevices(job);
    supervisor.run(job);
    const train::RunFolder folder = job.folder();
    if (fs::exists(folder.predictionsAt(0))) {
        fmt::print("\n{}\nSpeech: {}.\n",
                   compareBeforeAndAfter(train::readPredictions(folder.predictionsAt(0)),
                                         train::readPredictions(folder.predictions())),
                   kDemoCredit);
    }
    fmt::print("Listen to the results with: wavtune gui {}\n", printable(shellWord(folder.root().native())));
}

void planCommand(const config::CommandLine& line) {
    Terminal terminal;
    config::Options options = trainingOptionsOf(line, terminal);
    launch::takeTaskDefaults(options);
    const train::Workload workload = launch::surveyWorkload(options, terminal);
    if (workload.batches && !workload.train.empty()) {
        launch::settleLength(options, *workload.batches, workload.train);
    }
    const train::Hardware hardware =
        options.has("assume_gpus")
            ? train::assumedHardware(config::parseGpuSizes(options.text("assume_gpus")))
            : train::hardwareOf(launch::resolveDevices(options.text("devices"), terminal));
    const train::MemoryPlan plan = train::planWithTime(config::RunSettings(options), workload, hardware);
    terminal.clearStatus();
    fmt::print("{}", line.hasSwitch("json") ? toLine(plan) + '\n' : train::describe(plan));
    if (!plan.fits) {
        throw InputError("{}", plan.shortfall);
    }
}

}  // namespace wavtune::commands
