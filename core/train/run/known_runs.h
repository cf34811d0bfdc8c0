#pragma once

#include <string>
#include <vector>

#include "core/base/reporter.h"
#include "core/train/run/run_process.h"

namespace wavtune::train {

/// Stands for the CPU in a run's list of devices.
inline constexpr const char* kCpuClaim = "cpu";
/// The device of a job, which takes none of this machine's.
inline constexpr const char* kClusterClaim = "slurm";

/// Where the window transcribes, unless it is given another folder.
inline fs::path ownArchiveFolder() {
    return fs::absolute(stateFolder()) / "archive";
}

/// A run that this user has started or opened.
struct KnownRun {
    std::string folder;  ///< absolute
    RunProcess process;  ///< the newest that was started for it, if any
    /// What that process computes on: GPU UUIDs, or kCpuClaim. Empty until it has chosen.
    std::vector<std::string> devices;

    /// Evaluations and transcriptions from the window are recorded so that their devices count as busy, but
    /// are not shown as runs.
    bool isSideEvaluation() const;

    static void fields(auto& self, auto visit) {
        visit("folder", self.folder);
        visit("process", self.process);
        visit("devices", self.devices);
    }
};

/// The newest first. A folder that is gone is left out, unless its run is still preparing or could not begin.
/// Throws InputError if the list is damaged.
std::vector<KnownRun> knownRuns();

/// The list's entry for a folder, or one without a process if there is none or the list cannot be read.
KnownRun knownRunIn(const fs::path& folder);

/// Puts a new run first in the list; others keep their places. An entry whose process is still alive is not
/// replaced. An error is only a warning, because no run should fail over the list.
void rememberRun(const KnownRun& run, Reporter& reporter);

/// Takes the run off the list. Its folder stays as it is.
void forgetKnownRun(const fs::path& folder);

}  // namespace wavtune::train
