#pragma once

#include <optional>

#include "core/base/reporter.h"
#include "core/launch/job/job.h"
#include "core/launch/output/replacement.h"

namespace wavtune::launch {

bool asksToTrain(const config::Options& options);

/// The run that `--resume_from_checkpoint` points into; empty if it is not set.
std::optional<train::RunFolder> runToResume(const config::Options& options);

/// Throws InputError if the run folder cannot be written, or holds something that the options do not allow
/// the run to replace. Changes nothing.
void checkOutputFolder(const config::Options& options);
void checkOutputFolder(const OutputRequest& request);

/// Over a network mount, another machine's lock may not show. So if the folder's run was alive a moment ago,
/// this watches its log, and throws InputError if that grows.
void requireNoWriterElsewhere(const train::RunFolder& folder, Reporter& reporter);

/// The whole checkpoint that `--resume_from_checkpoint` means; empty if the run starts at step 0.
std::optional<fs::path> checkpointToResume(const config::Options& options, Reporter& reporter);

/// Takes the run folder for as long as the result lives, removes what the job replaces, and writes
/// `run.json`.
[[nodiscard]] FileDescriptor openRunFolder(const Job& job);

}  // namespace wavtune::launch
