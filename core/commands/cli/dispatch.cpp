#include <algorithm>
#include <cstdio>
#include <cwchar>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/base/stop_signal.h"
#include "core/commands/cli/commands.h"
#include "core/commands/cli/help.h"
#include "core/commands/cli/remote_commands.h"
#include "core/commands/terminal/terminal.h"
#include "core/launch/workers/launcher_environment.h"
#include "core/platform/libtorch/libtorch.h"
#include "core/train/run/run_process.h"

namespace wavtune::commands {
namespace {

std::string helpAbout(const std::string& topic) {
    return topic.empty()     ? overview()
           : topic == "man"  ? manualPage()
           : topic == "bash" ? bashCompletion()
           : topic == "zsh"  ? zshCompletion()
                             : helpOf(commandNamed(topic));
}

/// A command looks for the runtime before it changes anything, so it can begin again.
void runOfferingRuntime(const Command& command, const config::CommandLine& line) {
    try {
        command.run(line);
    } catch (const platform::LibTorchMissing&) {
        if (!offerToFetchRuntime()) {
            throw;
        }
        command.run(line);
    }
}

void dispatch(std::span<const std::string> words, std::optional<int> localRank, std::string_view commit,
              bool& printsJson) {
    const std::string first = words.empty() ? "" : words.front();
    if (first == "--help" || first == "-h" || first == "help") {
        fmt::print("{}", helpAbout(words.size() > 1 ? words[1] : ""));
        return;
    }
    if (first == "--version") {
        fmt::print("wavtune {} (commit {})\n{}\n", WAVTUNE_VERSION, commit,
                   platform::describeBuiltLibTorch());
        return;
    }
    const Command& command = commandNamed(first);
    std::set<std::string> switches = command.switches;
    switches.insert("help");
    const config::CommandLine line(words.subspan(1), switches,
                                   /*takesFolder=*/!command.arguments.starts_with("[CONFIG.json]"));
    if (line.hasSwitch("markdown")) {
        fmt::print("{}", optionsAsMarkdown());
    } else if (line.hasSwitch("help") || std::ranges::count(line.positionals(), "-h") > 0) {
        fmt::print("{}", helpOf(command));
    } else {
        for (const auto& [spec, flag, value] : line.assignments()) {
            if (!command.takes(*spec)) {
                Terminal().warning(fmt::format("--{} is not meant for `wavtune {}`; see its --help",
                                               spec->name, command.name));
            }
        }
        catchStopSignals();
        if (const auto place = command.spansRanks ? launch::launchedRank(localRank) : std::nullopt) {
            printsJson = printsJson && place->rank == 0;
            runAsRank(*place, words, line, command.run);
        } else if (const std::optional<config::CommandLine> here = runWhereItsRunIs(command, line)) {
            runOfferingRuntime(command, *here);
        }
    }
}

/// With `--json`, standard output gets one object however the command ends.
void reportFailure(const std::exception& error, bool asJson) {
    const bool isStop = dynamic_cast<const Stopped*>(&error) != nullptr;
    Json outcome = {{"status", isStop ? "stopped" : "failed"}, {"exit_code", exitStatusOf(error)}};
    if (isStop) {
        std::fputs("Stopped.\n", stderr);
    } else {
        train::recordLaunchEvent(train::ErrorEvent{{error.what()}});
        std::fprintf(stderr, "error: %s\n", printable(error.what()).c_str());
        outcome["error"] = error.what();
    }
    // A stream has no orientation until something has been written to it.
    if (asJson && std::fwide(stdout, 0) == 0) {
        std::puts(toLine(outcome).c_str());
    }
}

}  // namespace

void requireOutputWritten() {
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
}

int runCommandLine(std::span<const std::string> words, std::string_view commit) {
    if (words.empty()) {
        std::fputs(overview().c_str(), stderr);
        return kExitBadInput;
    }
    // This searches the raw arguments, since they may not parse.
    bool printsJson = std::ranges::count(words.begin(), std::ranges::find(words, "--"), "--json") > 0;
    try {
        std::vector<std::string> ownWords(words.begin(), words.end());
        const std::optional<int> localRank = launch::takeLocalRank(ownWords);
        dispatch(ownWords, localRank, commit, printsJson);
        requireOutputWritten();
        return 0;
    } catch (const std::exception& error) {
        reportFailure(error, printsJson);
        return exitStatusOf(error);
    }
}

}  // namespace wavtune::commands
