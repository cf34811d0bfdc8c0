#pragma once

#include "core/commands/ssh/host.h"
#include "core/launch/control/next_run.h"
#include "core/launch/control/run_control.h"
#include "core/launch/queue/run_queue.h"
#include "core/launch/upkeep/run_upkeep.h"
#include "core/train/run/run_summary.h"

// A host's runs: finding, starting, steering, following and listing them.
namespace wavtune::commands {

struct FoundRun {
    fs::path folder;
    /// The one that is starting up for the folder, runs in it, or failed before it wrote anything.
    std::optional<train::RunProcess> process;

    static void fields(auto& self, auto visit) {
        visit("folder", self.folder);
        visit("process", self.process);
    }
};

/// How much of a growing file one has. The last bytes tell whether it is still the same file.
struct LogPlace {
    int64_t size = 0;
    Bytes lastBytes;

    /// Of the first `size` bytes of a file that may be missing.
    static LogPlace in(const fs::path& file, int64_t size);

    static void fields(auto& self, auto visit) {
        visit("size", self.size);
        visit("last_bytes", self.lastBytes);
    }
};

/// Whole lines.
struct LogTail {
    int64_t start = 0;  ///< 0 if the file is another than it was
    Bytes lines;
    bool hasMore = false;

    static void fields(auto& self, auto visit) {
        visit("start", self.start);
        visit("lines", self.lines);
        visit("has_more", self.hasMore);
    }
};

struct RunLook {
    train::RunNews news;  ///< without the events
    LogTail events;
    int64_t scoresSize = 0;

    static void fields(auto& self, auto visit) {
        visit("news", self.news);
        visit("events", self.events);
        visit("scores_size", self.scoresSize);
    }
};

struct RunListing {
    std::vector<train::RunSummary> runs;
    launch::RunQueue queue;
    bool isHalted = false;
    int64_t token = 0;
    bool isWhole = true;  ///< else `runs` has only those that have changed

    static void fields(auto& self, auto visit) {
        visit("runs", self.runs);
        visit("queue", self.queue);
        visit("is_halted", self.isHalted);
        visit("token", self.token);
        visit("is_whole", self.isWhole);
    }
};

/// Also puts it on the list of known runs. Throws as findRunFolder does.
FoundRun openRunAt(const fs::path& path);
inline constexpr HostCall kOpenRun{"open_run", openRunAt};

/// The newest known run that is still going.
std::optional<FoundRun> findGoingRun();
inline constexpr HostCall kFindGoingRun{"find_going_run", findGoingRun};

void checkRoomForRun(config::Options options);
inline constexpr HostCall kCheckRoomForRun{"check_room_for_run", checkRoomForRun};

FoundRun startRunWith(const Trainer& trainer, const config::Options& options);
inline constexpr HostCall kStartRun{"start_run", startRunWith};

FoundRun resumeRunIn(const Trainer& trainer, const fs::path& folder, std::optional<int64_t> maxSteps);
inline constexpr HostCall kResumeRun{"resume_run", resumeRunIn};

/// To `starting` if that is given, and else to whoever trains in the folder. A run that has just ended is no
/// error.
void signalRunIn(const fs::path& folder, const std::optional<train::RunProcess>& starting, int signal);
inline constexpr HostCall kSignalRun{"signal_run", signalRunIn};

RunLook lookAtRun(const fs::path& folder, const std::optional<train::RunProcess>& process,
                  const LogPlace& known);
inline constexpr HostCall kLookAtRun{"look_at_run", lookAtRun};

/// Appends lines to the run's scores, and returns what follows `known` there.
LogTail exchangeScores(const fs::path& folder, const LogPlace& known, const Bytes& lines);
inline constexpr HostCall kExchangeScores{"exchange_scores", exchangeScores};

/// With the `token` of the listing before, it leaves out what that had. Curves are coarse.
RunListing listRunsSince(int64_t token);
inline constexpr HostCall kListRuns{"list_runs", listRunsSince};

void enqueueRunWith(const Trainer& trainer, const config::Options& options);
inline constexpr HostCall kEnqueueRun{"enqueue_run", enqueueRunWith};
/// `entries` are those of `--vary`. A preset's values follow each trial's model.
void startSweepWith(const Trainer& trainer, const config::Options& options,
                    const std::vector<std::string>& entries, Reporter& reporter);
inline constexpr HostCall kStartSweep{"start_sweep", startSweepWith};
void wakeQueueWith(const Trainer& trainer);
inline constexpr HostCall kWakeQueue{"wake_queue", wakeQueueWith};
inline constexpr HostCall kMoveToFrontOfQueue{"move_to_front_of_queue", launch::moveToFrontOfQueue};
inline constexpr HostCall kRemoveFromQueue{"remove_from_queue", launch::removeFromQueue};
config::Options optionsOfQueuedRun(int64_t id);
inline constexpr HostCall kOptionsOfQueuedRun{"options_of_queued_run", optionsOfQueuedRun};

/// A run's settings for a new one, which starts from `model` unless that is empty.
config::Options optionsLikeRun(const fs::path& folder, const fs::path& model);
inline constexpr HostCall kOptionsLikeRun{"options_like_run", optionsLikeRun};

/// With the lines that the host's own window has checked.
launch::NextRun planRunAfter(const fs::path& folder, const eval::Corrections& corrections);
inline constexpr HostCall kPlanRunAfter{"plan_run_after", planRunAfter};

inline constexpr HostCall kForgetRun{"forget_run", train::forgetKnownRun};
inline constexpr HostCall kLabelRun{"label_run", launch::labelRun};
inline constexpr HostCall kTakeStockOfRun{"take_stock_of_run", launch::takeStockOfRun};
inline constexpr HostCall kFreeCheckpoints{"free_checkpoints", launch::freeCheckpoints};

}  // namespace wavtune::commands
