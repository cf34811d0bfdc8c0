#include <chrono>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/stop_signal.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/terminal.h"
#include "core/launch/control/run_control.h"
#include "core/launch/control/run_start.h"
#include "core/launch/queue/sweep_control.h"
#include "core/launch/upkeep/run_upkeep.h"
#include "core/train/run/run_summary.h"

namespace wavtune::commands {
namespace {

train::RunFolder namedRun(const config::CommandLine& line, std::string_view command) {
    if (line.positionals().size() != 1) {
        throw InputError("name one run folder: wavtune {} RUN", command);
    }
    requireNoSweep(line.positionals().front());
    return launch::findRunFolder(line.positionals().front());
}

void pauseBetweenLooks() {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

/// Sends `signal`, and passes each later event to `isAwaited` until that is true or the run has ended.
bool signalAndAwait(const train::RunFolder& folder, int signal,
                    const std::function<bool(const train::Event&)>& isAwaited) {
    std::error_code missing;
    const auto size = static_cast<int64_t>(fs::file_size(folder.events(), missing));
    train::EventReader reader(folder.events(), missing ? 0 : size);
    const std::optional<int> owner = folder.owner();
    const train::RunProcess process = train::knownRunIn(folder.root()).process;
    launch::signalRun(folder, signal);
    for (bool isGoing = true; isGoing; pauseBetweenLooks()) {
        throwIfStopped();
        isGoing = owner ? folder.owner() == owner : process.isAlive();
        for (const train::TimedEvent& timed : reader.poll()) {
            if (const auto* error = std::get_if<train::ErrorEvent>(&timed.event)) {
                throw std::runtime_error(error->message);
            }
            if (isAwaited(timed.event)) {
                return true;
            }
        }
    }
    return false;
}

/// Copies what has been added to `log` since `offset` to standard error, but for a closing error.
void relayLog(const FileDescriptor& log, int64_t& offset) {
    const std::string text = readAt(log, offset, kMiB);
    for (size_t start = 0, end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
        if (const std::string line = text.substr(start, end + 1 - start); !line.starts_with("error: ")) {
            std::fputs(line.c_str(), stderr);
        }
        offset += static_cast<int64_t>(end + 1 - start);
    }
}

/// Bad input is reported here and now, not left in a log.
void awaitBeginning(const train::RunFolder& folder, const train::RunProcess& process) {
    const FileDescriptor log = openFile(process.log(), O_RDONLY);
    int64_t relayed = 0;
    for (bool isPreparing = true; isPreparing; pauseBetweenLooks()) {
        if (stopSignal() != 0 && stopSignal() != SIGHUP) {
            process.signal(SIGTERM);
        }
        throwIfStopped();
        isPreparing = process.isAlive() && folder.owner() != process.pid();
        relayLog(log, relayed);
    }
    if (!process.isAlive()) {
        const train::RunSummary summary = train::summarizeRun(folder);
        const bool hasBegun = summary.startTime.value_or(0) >= process.launchTime();
        if (!hasBegun && !process.failure().empty()) {
            throw InputError("{}", process.failure());
        }
        if (!hasBegun || summary.state != train::RunState::Finished) {
            throw std::runtime_error(
                fmt::format("the run ended early; its log is {}", process.log().string()));
        }
    }
}

}  // namespace

void detachJob(const config::Options& options, const config::CommandLine& line) {
    // A refusal in the background would show on the folder's own run, and a Slurm job may not begin for
    // hours.
    if (options.list("recordings").empty() || launch::goesToSlurm(options)) {
        launch::checkOutputFolder(options);
    }
    const train::RunProcess process = launch::startRun(siblingProgram("wavtune"), options);
    const train::RunFolder folder(options.text("output_dir"));
    const bool isJob = !process.job().empty();
    if (!isJob) {
        awaitBeginning(folder, process);
    }
    Terminal().info(
        fmt::format("The run goes on as {}, and prints to {}. Follow it with: wavtune status {}",
                    isJob ? "Slurm job " + process.job() : fmt::format("process {}", process.pid()),
                    process.log().string(), shellWord(folder.root().native())));
    if (line.hasSwitch("json")) {
        fmt::print("{}\n", toLine({{"output_dir", folder.root().string()},
                                   isJob ? Json{"job", process.job()} : Json{"pid", process.pid()},
                                   {"log", process.log().string()}}));
    }
}

void jobCommand(const config::CommandLine& line) {
    std::vector<std::string> words = line.positionals();
    if (words.size() < 2 || environmentValue("SLURM_JOB_ID").empty()) {
        throw InputError("Slurm starts this command; give --slurm_minutes to `wavtune train`");
    }
    const train::RunFolder folder(words.front());
    words.erase(words.begin());
    if (!environmentValue("SLURM_RESTART_COUNT").empty() && fs::exists(folder.config())) {
        words = {words.front(), folder.config(), "--resume_from_checkpoint", "true"};
    }
    const std::vector<int64_t> saved = folder.checkpointSteps();
    try {
        trainCommand(config::CommandLine(std::span(words).subspan(1), {}));
    } catch (const Stopped& stopped) {
        if (stopped.signal() != platform::kTimeIsUpSignal) {
            throw;
        }
        if (folder.checkpointSteps() == saved) {
            throw InputError("the time limit came before the first update; raise --slurm_minutes");
        }
        train::EventWriter(folder.events())
            .info("The time limit is near, so the job goes back into Slurm's queue.");
        platform::requeueOwnSlurmJob();
    }
}

void saveCommand(const config::CommandLine& line) {
    const train::RunFolder folder = namedRun(line, "save");
    const bool isSaved = signalAndAwait(folder, kSaveSignal, [&folder](const train::Event& event) {
        const auto* saved = std::get_if<train::CheckpointEvent>(&event);
        if (saved != nullptr) {
            fmt::print("{}\n", printable((folder.root() / saved->path).string()));
        }
        return saved != nullptr;
    });
    if (!isSaved) {
        throw std::runtime_error("the run ended before it wrote a checkpoint; `wavtune status` says how");
    }
}

void freeCommand(const config::CommandLine& line) {
    const fs::path folder = namedRun(line, "free").root();
    const int64_t bytes = launch::takeStockOfRun(folder).checkpointBytes;
    if (bytes > 0) {
        launch::freeCheckpoints(folder);
    }
    fmt::print("{}\n",
               bytes > 0 ? "Freed " + formatBytes(bytes) + '.' : "The run has no checkpoint to spare.");
}

void stopCommand(const config::CommandLine& line) {
    if (line.positionals().size() == 1 && launch::holdsSweep(line.positionals().front())) {
        launch::stopSweep(fs::canonical(line.positionals().front()));
        Terminal().info("The trials save and stop. The sweep's own command goes on with them.");
        return;
    }
    const train::RunFolder folder = namedRun(line, "stop");
    Terminal terminal;
    const train::RunProcess process = train::knownRunIn(folder.root()).process;
    if (folder.owner() && (process.job().empty() || !process.isAlive())) {
        signalAndAwait(folder, SIGTERM, [&terminal](const train::Event& event) {
            if (std::holds_alternative<train::CheckpointEvent>(event)) {
                terminal.show(event);
            }
            return false;
        });
        terminal.info("The run has ended. To go on: " + launch::resumeCommandOf(folder));
    } else if (process.signal(SIGTERM)) {
        for (; process.isAlive(); pauseBetweenLooks()) {
            throwIfStopped();
        }
        terminal.info(process.job().empty() ? "The run was stopped while it checked its inputs."
                                            : "The job has ended.");
    } else {
        if (train::isGoing(train::summarizeRun(folder).state)) {
            throw InputError("the run in {} was started elsewhere; stop it there", folder.root().string());
        }
        terminal.info("The run is not going.");
    }
}

}  // namespace wavtune::commands
