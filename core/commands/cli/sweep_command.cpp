#include <thread>

#include "core/base/format.h"
#include "core/base/stop_signal.h"
#include "core/commands/cli/commands.h"
#include "core/commands/cli/ranking_table.h"
#include "core/commands/terminal/terminal.h"
#include "core/launch/queue/sweep_control.h"
#include "core/train/run/event_format.h"

namespace wavtune::commands {
namespace {

/// Says when a trial begins or ends, and keeps the queue going.
void followSweep(const fs::path& folder, Terminal& terminal) {
    std::map<std::string, std::string> told;
    for (bool isGoing = true; isGoing;) {
        launch::wakeQueue(siblingProgram("wavtune"));
        isGoing = launch::readQueue().sweeps.contains(folder);
        const Stopwatch surveying;
        const std::vector<launch::TrialStatus> all = launch::surveySweep(folder);
        Progress progress{"Trials", 0, 100, "%"};
        double done = 0;
        for (const launch::TrialStatus& status : all) {
            const train::RunSummary& run = status.run;
            const bool hasEnded = !status.isQueued && !train::isGoing(run.state);
            done += hasEnded ? 1
                             : static_cast<double>(run.step) /
                                   static_cast<double>(std::max<int64_t>(1, run.start.totalSteps));
            if ((hasEnded || run.state == train::RunState::Running) &&
                std::exchange(told[status.trial.name], status.stateWord()) != status.stateWord()) {
                terminal.info(fmt::format("{}: {}{}", status.trial.name, status.stateWord(),
                                          !run.failure.empty()   ? ", " + run.failure
                                          : run.best && hasEnded ? ", " + train::describeScores(*run.best)
                                                                 : ""));
            }
        }
        progress.done = std::lround(100 * done / static_cast<double>(all.size()));
        terminal.progress(progress);
        // Long logs are read less often.
        for (const double pause = std::max(0.5, 20 * surveying.seconds());
             isGoing && surveying.seconds() < pause; throwIfStopped()) {
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
        }
    }
    terminal.clearStatus();
}

}  // namespace

std::vector<std::string> variedIn(const config::CommandLine& line) {
    std::vector<std::string> entries;
    for (const auto& [spec, flag, value] : line.assignments()) {
        for (const Json& entry : spec->name == "vary" ? value : Json::array()) {
            entries.push_back(entry);
        }
    }
    return entries.empty() ? askedOptions(line).list("vary") : entries;
}

void requireNoSweep(const fs::path& folder) {
    if (launch::holdsSweep(folder)) {
        throw InputError("{} is a sweep; name one of its trials, which `wavtune status` ranks",
                         folder.string());
    }
}

void printSweep(const fs::path& folder, bool asJson) {
    std::vector<Contender> contenders;
    for (const launch::TrialStatus& status : launch::surveySweep(folder)) {
        const train::RunSummary& run = status.run;
        contenders.push_back({status.trial.name,
                              {run.folder, run.best ? run.folder / run.best->predictions : ""},
                              status.trial.values,
                              {{"state", status.stateWord()},
                               {"step", run.step},
                               {"total_steps", run.start.totalSteps},
                               {"error", run.failure.empty() ? Json() : Json(run.failure)}}});
    }
    RankingTable table(contenders);
    table.json["output_dir"] = folder.native();
    fmt::print("{}", asJson ? toLine(table.json) + '\n' : table.text);
}

void sweepCommand(const config::CommandLine& line) {
    Terminal terminal;
    const config::Options asked = askedOptions(line);
    const auto optionsWith = [&](const Json& values) {
        config::CommandLine own = line;
        for (const auto& [name, value] : values.items()) {
            own = own.with(name, value);
        }
        SilentReporter toldByTheTrials;
        return trainingOptionsOf(own, toldByTheTrials);
    };
    const launch::Sweep sweep =
        launch::planSweep(launch::combinationsOf(variedIn(line)), optionsWith, terminal);
    const fs::path folder = asked.text("output_dir");
    launch::startSweep(siblingProgram("wavtune"), folder, sweep);
    terminal.info(fmt::format(
        "The sweep has {}, and goes on if this terminal closes. Follow it with: wavtune status {}",
        countOf(std::ssize(sweep.trials), "trial"), shellWord(folder.native())));
    if (line.hasSwitch("detach")) {
        if (line.hasSwitch("json")) {
            printSweep(folder, /*asJson=*/true);
        }
        return;
    }
    try {
        followSweep(folder, terminal);
    } catch (const Stopped& stopped) {
        if (stopped.signal() != SIGHUP) {
            launch::stopSweep(folder);
            terminal.info("The trials save and stop. The same command goes on with them.");
        }
        throw;
    }
    printSweep(folder, line.hasSwitch("json"));
    const std::vector<launch::TrialStatus> all = launch::surveySweep(folder);
    const int64_t unfinished = std::ranges::count_if(all, [](const launch::TrialStatus& status) {
        return status.run.state != train::RunState::Finished && !status.trial.isBehind;
    });
    if (unfinished > 0) {
        throw std::runtime_error(
            fmt::format("{} did not finish; the same command tries again", countOf(unfinished, "trial")));
    }
}

}  // namespace wavtune::commands
