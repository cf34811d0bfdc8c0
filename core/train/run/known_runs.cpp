#include "core/train/run/known_runs.h"

#include <algorithm>

#include "core/train/run/run_folder.h"
#include "core/train/run/state_file.h"

namespace wavtune::train {

/// This is outside the unnamed namespace, where lookup would not find a Record's JSON conversions.
struct KnownRunList {
    std::vector<KnownRun> runs;

    static void fields(auto& self, auto visit) { visit("runs", self.runs); }
};

namespace {

constexpr size_t kMaxKnownRuns = 1000;

fs::path knownRunsFile() {
    return stateFolder() / "runs.json";
}

KnownRun mergedEntry(KnownRun listed, const KnownRun& news) {
    if (news.process.isNone()) {
        return listed;
    }
    if (!listed.process.isAlive()) {
        return news;
    }
    if (listed.process.pid() == news.process.pid() && !news.devices.empty()) {
        listed.devices = news.devices;
    }
    return listed;
}

}  // namespace

bool KnownRun::isSideEvaluation() const {
    const fs::path parent = fs::path(folder).parent_path();
    return parent == ReviewFolder(parent.parent_path().parent_path()).evaluations() ||
           folder == ownArchiveFolder();
}

std::vector<KnownRun> knownRuns() {
    std::vector<KnownRun> runs = loadStateFile<KnownRunList>(knownRunsFile()).runs;
    // They stay in the file: a folder may be gone only because its drive is not mounted.
    std::erase_if(runs, [](const KnownRun& run) {
        std::error_code hidden;
        return !fs::exists(RunFolder(run.folder).events(), hidden) && !run.process.isAlive() &&
               run.process.failure().empty();
    });
    return runs;
}

KnownRun knownRunIn(const fs::path& folder) {
    try {
        for (const KnownRun& run : loadStateFile<KnownRunList>(knownRunsFile()).runs) {
            if (run.folder == folder) {
                return run;
            }
        }
    } catch (const InputError&) {
        // Nearly everything can be read from the run folder without the list.
    }
    return {folder};
}

void rememberRun(const KnownRun& run, Reporter& reporter) {
    try {
        changeStateFile<KnownRunList>(knownRunsFile(), [&run](KnownRunList& list) {
            const auto listed = std::ranges::find(list.runs, run.folder, &KnownRun::folder);
            if (listed != list.runs.end()) {
                *listed = mergedEntry(*listed, run);
                return;
            }
            list.runs.insert(list.runs.begin(), run);
            list.runs.resize(std::min(list.runs.size(), kMaxKnownRuns));
        });
    } catch (const Stopped&) {
        throw;
    } catch (const std::runtime_error& error) {
        reporter.warning(fmt::format("The list of runs will not show this one: {}", error.what()));
    }
}

void forgetKnownRun(const fs::path& folder) {
    changeStateFile<KnownRunList>(knownRunsFile(), [&folder](KnownRunList& list) {
        std::erase_if(list.runs, [&folder](const KnownRun& run) { return run.folder == folder; });
    });
}

}  // namespace wavtune::train
