#pragma once

#include <functional>
#include <vector>

#include "core/commands/terminal/terminal.h"
#include "core/launch/job/job.h"

namespace wavtune::commands {

/// What a command does while its job has the folder.
struct JobHooks {
    std::function<void()> begin = [] {};
    /// Once the workers have ended, also by a stop or a failure.
    std::function<void()> end = [] {};
    std::function<void(const Progress&)> progress = [](const Progress&) {};
};

/// Supervises one job: shows its events as the workers write them, and records how it starts and ends.
/// What is reported to it before the run folder may be written is shown at once and logged later.
class RunSupervisor : public Reporter {
public:
    void info(const std::string& message) override { note(train::InfoEvent{{message}}); }
    void warning(const std::string& message) override { note(train::WarningEvent{{message}}); }
    void progress(const Progress& update) override { terminal_.progress(update); }

    /// Returns once the job is done. Throws Stopped, or the cause of a failure.
    void run(const launch::Job& job, bool showsScores = true, const JobHooks& hooks = {});

private:
    void note(const train::Event& event);

    Terminal terminal_;
    std::vector<train::Event> earlyNotes_;
};

/// A job is listed before it is prepared, so that it can be found and stopped meanwhile.
void listOwnRun(const config::Options& options, Reporter& reporter);
/// Keeps the queue off the job's devices.
void claimDevices(const launch::Job& job);

/// Whether the folder holds what a run writes: a run folder, its `best/` or a checkpoint.
bool isFromRun(const fs::path& folder);

/// The options that evaluate that folder's model on its run's data, with the text treated alike.
config::Options optionsToEvaluateAgain(const fs::path& folder);

/// Evaluates greedily into `--output_dir`, and returns the file of the predictions.
fs::path evaluateGreedily(config::Options options, RunSupervisor& supervisor);

}  // namespace wavtune::commands
