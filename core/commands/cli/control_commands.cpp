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
#include "core/train/run/run_summary.h"

namespace wavtune::commands {
namespace {

train::RunFolder namedRun(const config::CommandLine& line, std::string_view command) {
    if (line.positionals().size() != 1) {
        throw InputError("name one run folder: wavtune {} RUN", command);
    }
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
    launch::signalRun(folder, signal);
    for (bool isGoing = true; isGoing; pauseBetweenLooks()) {
        throwIfStopped();
        isGoing = folder.owner() == owner;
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

}  // namespace

void detachJob(const config::Options& options, const config::CommandLine& line) {
    const train::RunProcess process = launch::startRun(siblingProgram("wavtune"), options);
    const train::RunFolder folder(options.text("output_dir"));
    const FileDescriptor log = openFile(process.log(), O_RDONLY);
    int64_t relayed = 0;
    // Bad input is reported here and now, not left in a log.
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
    Terminal().info(
        fmt::format("The run goes on as process {}, and prints to {}. Follow it with: wavtune status {}",
                    process.pid(), process.log().string(), shellWord(folder.root().native())));
    if (line.hasSwitch("json")) {
        fmt::print("{}\n", toLine({{"output_dir", folder.root().string()},
                                   {"pid", process.pid()},
                                   {"log", process.log().string()}}));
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

void stopCommand(const config::CommandLine& line) {
    const train::RunFolder folder = namedRun(line, "stop");
    Terminal terminal;
    const train::RunProcess process = train::knownRunIn(folder.root()).process;
    if (folder.owner()) {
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
        terminal.info("The run was stopped while it checked its inputs.");
    } else {
        terminal.info("The run is not going.");
    }
}

}  // namespace wavtune::commands
