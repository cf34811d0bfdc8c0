#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/format.h"
#include "core/commands/cli/commands.h"
#include "core/commands/terminal/terminal.h"
#include "core/eval/archive/archive.h"
#include "core/launch/control/run_control.h"
#include "core/launch/queue/sweep.h"
#include "core/train/run/event_format.h"
#include "core/train/run/run_summary.h"

namespace wavtune::commands {
namespace {

Json statusAsJson(const train::RunSummary& run) {
    Json devices = Json::array();
    for (size_t rank = 0; rank < run.start.devices.size(); ++rank) {
        Json device = rank < run.usage.size() && run.usage[rank] ? Json(*run.usage[rank]) : Json::object();
        device.update({{"rank", rank}, {"label", run.start.devices[rank]}});
        devices.push_back(device);
    }
    return {{"output_dir", run.folder.string()},
            {"state", train::stateWord(run.state)},
            {"model", run.start.model},
            {"step", run.step},
            {"total_steps", run.start.totalSteps},
            {"seconds_left", run.secondsLeft},
            {"smoothed_loss", run.loss.empty() ? Json() : Json(run.loss.y.back())},
            {"best", run.best},
            {"devices", devices},
            {"warnings", run.warnings},
            {"error", run.failure.empty() ? Json() : Json(run.failure)}};
}

std::string describeDeviceUsage(const train::UsageEvent& usage) {
    return fmt::format(": {} of {}, other processes {}{}", formatBytes(usage.own), formatBytes(usage.limit),
                       formatBytes(usage.others),
                       usage.load ? fmt::format(", load {:.0f} %", 100 * *usage.load) : "");
}

void printStatus(const train::RunSummary& run) {
    const auto row = [](std::string_view title, const std::string& text) {
        fmt::print("{:<9}{}\n", title, printable(text));
    };
    row("run", run.folder);
    for (const auto& [title, text] : {std::pair("name", run.label.name), {"note", run.label.note}}) {
        if (!text.empty()) {
            row(title, text);
        }
    }
    row("state", train::stateWord(run.state));
    if (run.start.totalSteps > 0) {
        row("step", fmt::format("{} of {}{}", run.step, run.start.totalSteps,
                                run.secondsLeft ? ", " + formatDuration(*run.secondsLeft) + " left" : ""));
    }
    if (const eval::Archive archive(run.folder); archive.exists()) {
        const std::vector<eval::RecordingStatus> all = archive.survey();
        const auto done =
            std::ranges::count_if(all, [](const auto& one) { return one.draftTime.has_value(); });
        row("done", fmt::format("{} of {}", done, countOf(std::ssize(all), "recording")));
    }
    if (!run.loss.empty()) {
        row("loss", fmt::format("{:.4g} (smoothed)", run.loss.y.back()));
    }
    if (run.best) {
        row("best", fmt::format("{} at step {}{}", train::describeScores(*run.best), run.best->step,
                                run.best->best ? ", kept in best/" : ""));
    }
    for (size_t rank = 0; rank < run.start.devices.size(); ++rank) {
        const bool isSampled = rank < run.usage.size() && run.usage[rank];
        row("device", run.start.devices[rank] + (isSampled ? describeDeviceUsage(*run.usage[rank]) : ""));
    }
    for (const std::string& warning : run.warnings) {
        row("warning", warning);
    }
    if (!run.failure.empty()) {
        row("error", run.failure);
    }
    if (run.state == train::RunState::Unknown) {
        row("note", train::describeAbsence(run.start));
    }
    if (run.canResume()) {
        row("resume", launch::resumeCommandOf(train::RunFolder(run.folder)));
    }
}

void printKnownRuns(const std::vector<train::RunSummary>& runs) {
    if (runs.empty()) {
        fmt::print("No run is known yet. `wavtune train` starts one.\n");
        return;
    }
    constexpr const char* kRow = "{:<11}{:>15}{:>19}   {}\n";
    fmt::print(kRow, "state", "step", "best", "folder");
    for (const train::RunSummary& run : runs) {
        fmt::print(kRow, train::stateWord(run.state),
                   run.start.totalSteps > 0 ? fmt::format("{}/{}", run.step, run.start.totalSteps) : "-",
                   run.best ? train::describeHeadline(*run.best) : "-", printable(run.folder.string()));
    }
}

}  // namespace

void statusCommand(const config::CommandLine& line) {
    if (line.positionals().size() > 1) {
        throw InputError("name one run folder, or none for a list: wavtune status [RUN]");
    }
    if (!line.positionals().empty() && launch::holdsSweep(line.positionals().front())) {
        printSweep(fs::canonical(line.positionals().front()), line.hasSwitch("json"));
        return;
    }
    if (!line.positionals().empty()) {
        const train::RunSummary run = train::summarizeRun(launch::findRunFolder(line.positionals().front()));
        line.hasSwitch("json") ? fmt::print("{}\n", toLine(statusAsJson(run))) : printStatus(run);
        return;
    }
    const std::vector<train::RunSummary> runs = train::RunCatalog().refresh();
    if (!line.hasSwitch("json")) {
        printKnownRuns(runs);
        return;
    }
    Json list = Json::array();
    std::ranges::transform(runs, std::back_inserter(list), statusAsJson);
    fmt::print("{}\n", toLine({{"runs", list}}));
}

}  // namespace wavtune::commands
