#include "core/commands/terminal/terminal.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/format.h"
#include "core/base/stop_signal.h"
#include "core/train/run/event_format.h"
#include "core/train/run/run_process.h"

namespace wavtune::commands {
namespace {

constexpr double kRedrawSeconds = 0.1;
constexpr int64_t kWidestBar = 30;

int64_t terminalColumns() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

// Unlike fmt::print this does not throw, so a closed terminal cannot fail a run.
void writeToStderr(const std::string& text) {
    std::fputs(text.c_str(), stderr);
}

}  // namespace

Terminal::Terminal() : interactive_(isatty(STDERR_FILENO) != 0 && environmentValue("TERM") != "dumb") {}

void Terminal::warning(const std::string& message) {
    train::recordLaunchEvent(train::WarningEvent{{message}});
    printLine("warning: " + message);
}

void Terminal::progress(const Progress& update) {
    if (update.total > 0 && update.done >= update.total) {
        clearStatus();
        return;
    }
    const auto amount = [&update](int64_t count) {
        return update.unit == "bytes" ? formatBytes(count) : std::to_string(count);
    };
    std::string tail = amount(update.done) + (update.total > 0 ? " of " + amount(update.total) : "");
    tail += update.unit == "bytes" ? "" : " " + update.unit;
    const double share =
        update.total > 0 ? static_cast<double>(update.done) / static_cast<double>(update.total) : 0;
    setStatus(update.task, share, tail, /*logInterval=*/totalSteps_ > 0 ? 10 : 2, /*always=*/false);
}

void Terminal::show(const train::Event& event) {
    history_.applyWithoutMemory({.event = event});
    std::visit(
        train::Overloaded{
            [this](const train::StartEvent& start) {
                firstStep_ = start.step + 1;
                totalSteps_ = start.totalSteps;
            },
            [this](const train::StepEvent& step) { showStep(step); },
            [this](const train::ProfileEvent& profile) { showProfile(profile); },
            [this](const train::ProgressEvent& update) { progress(update); },
            [this](const train::EvalEvent& eval) { showScores(eval); },
            [this](const train::CheckpointEvent& saved) { printLine(fmt::format("Saved {}.", saved.path)); },
            [this](const train::InfoEvent& note) { info(note.message); },
            [this](const train::WarningEvent& note) { warning(note.message); },
            [](const auto& /*other*/) {},
        },
        event);
}

void Terminal::showScores(const train::EvalEvent& eval) {
    printLine(fmt::format("{}{}{}, loss {:.4g} on {}{}",
                          totalSteps_ > 0 ? fmt::format("Step {}: ", eval.step) : "",
                          eval.set.empty() ? "" : eval.set + ": ", train::describeScores(eval), eval.loss,
                          countOf(eval.samples, "clip"), eval.best ? " (best so far)" : ""));
    if (eval.greedyWer && eval.greedyCer) {
        printLine(
            "  Decoded greedily: " + train::describeScores({.wer = *eval.greedyWer, .cer = *eval.greedyCer}) +
            train::trainingCaveat(eval));
    }
}

void Terminal::showProfile(const train::ProfileEvent& profile) {
    // It is shown early, so that nobody waits for the end of a long run, and again at the end.
    constexpr int64_t kEarlyUpdates = 20;
    if (profile.updates == kEarlyUpdates || firstStep_ + profile.updates > totalSteps_) {
        for (const std::string& line : train::describeProfile(profile)) {
            printLine(line);
        }
    }
}

void Terminal::showStep(const train::StepEvent& step) {
    constexpr double kFade = 0.97;
    recentSeconds_ = kFade * recentSeconds_ + step.stepSeconds;
    recentAudioSeconds_ = kFade * recentAudioSeconds_ + step.audioSeconds;
    setStatus(
        fmt::format("{}/{}", step.step, totalSteps_),
        static_cast<double>(step.step) / static_cast<double>(totalSteps_),
        fmt::format("loss {:.3f}, {}{:.1f} audio s/s, {} left", step.loss,
                    std::isnan(step.blankShare) ? "" : fmt::format("blank {:.0f} %, ", 100 * step.blankShare),
                    recentAudioSeconds_ / recentSeconds_, formatDuration(history_.secondsLeft().value_or(0))),
        /*logInterval=*/10, /*always=*/step.step == firstStep_ || step.step == totalSteps_);
}

void Terminal::setStatus(const std::string& head, double share, const std::string& tail, double logInterval,
                         bool always) {
    if (!interactive_) {
        if (always || sinceOutput_.seconds() >= logInterval) {
            printLine(head + ": " + tail);
        }
        return;
    }
    if (statusShown_ && !always && sinceOutput_.seconds() < kRedrawSeconds) {
        return;
    }
    const int64_t columns = terminalColumns() - 1;
    const int64_t width =
        std::clamp<int64_t>(columns - std::ssize(head) - std::ssize(tail) - 4, 0, kWidestBar);
    const std::string filled(static_cast<size_t>(std::clamp(share, 0.0, 1.0) * static_cast<double>(width)),
                             '#');
    const std::string line = fmt::format("{} [{:-<{}}] {}", printable(head), filled, width, tail);
    writeToStderr(fmt::format("\r{:.{}}\x1b[K", line, columns));
    statusShown_ = true;
    sinceOutput_ = {};
}

void Terminal::clearStatus() {
    if (std::exchange(statusShown_, false)) {
        writeToStderr("\r\x1b[K");
    }
}

void Terminal::printLine(const std::string& line) {
    clearStatus();
    writeToStderr(printable(line) + '\n');
    sinceOutput_ = {};
}

bool hasPersonAtTerminal() {
    return isatty(STDIN_FILENO) != 0 && isatty(STDERR_FILENO) != 0;
}

bool agreesTo(const std::string& question) {
    if (!hasPersonAtTerminal()) {
        throw InputError("there is no terminal to ask at; add --yes to agree: {}", question);
    }
    fmt::print(stderr, "{} [Y/n] ", question);
    // A read would go on after Ctrl-C.
    for (pollfd input{STDIN_FILENO, POLLIN, 0}; poll(&input, 1, 100) <= 0;) {
        throwIfStopped();
    }
    std::array<char, 256> answer{};
    return read(STDIN_FILENO, answer.data(), answer.size()) > 0 &&
           std::string_view("\nyY").find(answer[0]) != std::string_view::npos;
}

}  // namespace wavtune::commands
