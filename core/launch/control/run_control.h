#pragma once

#include "core/config/options.h"
#include "core/train/run/known_runs.h"
#include "core/train/run/run_folder.h"

namespace wavtune::launch {

/// The folder that `path` names: a run folder, or its `run.json` or `events.jsonl`. Throws InputError if no
/// run is there, or on its way there.
train::RunFolder findRunFolder(const fs::path& path);

inline bool goesToSlurm(const config::Options& options) {
    return options.integer("slurm_minutes") > 0;
}

/// Starts `trainer` on these options, detached or as a Slurm job, and lists the run. `devices` are those that
/// it is known to take. The token goes through the environment, never a file or the command line.
train::RunProcess startRun(const fs::path& trainer, const config::Options& options,
                           EnvironmentChanges environment = {}, const std::vector<std::string>& devices = {});

/// Like startRun, but resumes from the run's newest whole checkpoint. `maxSteps` makes the run longer.
train::RunProcess resumeRun(const fs::path& trainer, const train::RunFolder& folder,
                            std::optional<int64_t> maxSteps = {});

/// The command line that resumes the run.
std::string resumeCommandOf(const train::RunFolder& folder);

/// Sends a signal to the process that trains in the folder. Throws InputError if there is none, or if it is
/// out of this user's reach.
void signalRun(const train::RunFolder& folder, int signal);

/// A run's options, with an unused folder beside its own as `output_dir`.
config::Options clonedOptions(const train::RunFolder& folder);

/// The same, for a new run whose starting model is `model`.
config::Options optionsStartingFrom(const train::RunFolder& folder, const fs::path& model);

}  // namespace wavtune::launch
