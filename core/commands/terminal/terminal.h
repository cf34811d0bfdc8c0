#pragma once

#include <string>

#include "core/base/stopwatch.h"
#include "core/train/run/run_history.h"

namespace wavtune::commands {

/// Shows messages and progress on standard error: as one line that is redrawn on a terminal, and as a line
/// now and then in a log.
class Terminal : public Reporter {
public:
    Terminal();
    ~Terminal() override { clearStatus(); }

    void info(const std::string& message) override { printLine(message); }
    void warning(const std::string& message) override;
    void progress(const Progress& update) override;

    void show(const train::Event& event);
    void clearStatus();

private:
    void showScores(const train::EvalEvent& eval);
    void showProfile(const train::ProfileEvent& profile);
    void showStep(const train::StepEvent& step);
    void printLine(const std::string& line);
    /// Unless `always`, a log gets the line only if `logInterval` seconds have passed since its last one.
    void setStatus(const std::string& head, double share, const std::string& tail, double logInterval,
                   bool always);

    bool interactive_;
    bool statusShown_ = false;
    Stopwatch sinceOutput_;
    train::RunHistory history_;
    int64_t firstStep_ = 1;
    int64_t totalSteps_ = 0;
    // Exponentially weighted sums over the steps.
    double recentSeconds_ = 0;
    double recentAudioSeconds_ = 0;
};

bool hasPersonAtTerminal();
/// Asks that person. Throws InputError if there is none.
bool agreesTo(const std::string& question);

}  // namespace wavtune::commands
