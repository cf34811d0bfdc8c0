#include "core/commands/host/run_calls.h"

#include <random>

#include <fcntl.h>
#include <sys/file.h>

#include "core/commands/host/file_calls.h"
#include "core/config/starting_points.h"
#include "core/launch/control/run_start.h"
#include "core/launch/queue/sweep_control.h"

namespace wavtune::commands {
namespace {

FoundRun foundIn(const train::RunFolder& folder) {
    const train::RunProcess process = train::knownRunIn(folder.root()).process;
    const bool matters = process.isAlive() || !process.job().empty() || !fs::exists(folder.events());
    return {folder.root(), matters ? std::optional(process) : std::nullopt};
}

LogTail tailAfter(const fs::path& file, const LogPlace& known, int64_t mostBytes) {
    const FileDescriptor log(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    LogTail tail{LogPlace::in(file, known.size).lastBytes.data == known.lastBytes.data ? known.size : 0};
    const int64_t rest = log ? std::max<int64_t>(0, lseek(log.get(), 0, SEEK_END) - tail.start) : 0;
    std::string& lines = tail.lines.data = readAt(log, tail.start, std::min(rest, mostBytes));
    tail.hasMore = rest > mostBytes;
    if (const size_t end = lines.rfind('\n') + 1; end > 0 || !tail.hasMore) {
        lines.resize(end);
    }
    return tail;
}

/// Small enough to be sent each time that it changes.
void coarsen(train::RunSummary& run) {
    constexpr int kColumns = 60;
    run.loss = train::decimate(run.loss, 0, static_cast<double>(run.step) + 1, kColumns);
    if (const auto clips = run.options.find("held_out_clips");
        clips != run.options.end() && clips->is_string()) {
        *clips = fmt::format("{:x}", std::hash<Json>()(*clips));
    }
}

}  // namespace

LogPlace LogPlace::in(const fs::path& file, int64_t size) {
    // More than the time, which ends each line.
    constexpr int64_t kTellingBytes = 64;
    const FileDescriptor log(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    const int64_t count = std::clamp<int64_t>(size, 0, kTellingBytes);
    return {std::max<int64_t>(size, 0), {log && count > 0 ? readAt(log, size - count, count) : ""}};
}

FoundRun openRunAt(const fs::path& path) {
    const train::RunFolder folder = launch::findRunFolder(path);
    SilentReporter silent;
    train::rememberRun({folder.root()}, silent);
    return foundIn(folder);
}

std::optional<FoundRun> findGoingRun() {
    for (const train::KnownRun& run : train::knownRuns()) {
        if (const train::RunFolder folder(run.folder);
            !run.isSideEvaluation() && (run.process.isAlive() || folder.owner())) {
            return foundIn(folder);
        }
    }
    return std::nullopt;
}

void checkRoomForRun(config::Options options) {
    options.set("do_train", options.value("do_train") != false);
    launch::checkOutputFolder(options);
}

FoundRun startRunWith(const Trainer& trainer, const config::Options& options) {
    return {options.text("output_dir"), launch::startRun(trainer.program, options)};
}

FoundRun resumeRunIn(const Trainer& trainer, const fs::path& folder, std::optional<int64_t> maxSteps) {
    return {folder, launch::resumeRun(trainer.program, train::RunFolder(folder), maxSteps)};
}

void signalRunIn(const fs::path& folder, const std::optional<train::RunProcess>& starting, int signal) {
    if (const train::RunFolder run(folder); starting) {
        starting->signal(signal);
    } else if (run.owner() || train::summarizeRun(run).state == train::RunState::Running) {
        launch::signalRun(run, signal);
    }
}

RunLook lookAtRun(const fs::path& folder, const std::optional<train::RunProcess>& process,
                  const LogPlace& known) {
    constexpr int64_t kBytesPerLook = 8 * kMiB;
    static std::mutex mutex;
    static std::map<fs::path, train::RunFollower> followers;

    const train::RunFolder run(folder);
    const std::scoped_lock lock(mutex);
    train::RunFollower& follower = followers.try_emplace(folder, run).first->second;
    RunLook look;
    do {
        look.news = follower.poll(process ? &*process : nullptr);
    } while (look.news.hasMore);
    look.events = tailAfter(run.events(), known, kBytesPerLook);
    look.scoresSize = std::max<int64_t>(0, FileStamp::of(train::ReviewFolder(folder).scores()).size);
    return look;
}

LogTail exchangeScores(const fs::path& folder, const LogPlace& known, const Bytes& lines) {
    const fs::path file = train::ReviewFolder(folder).scores();
    if (!lines.data.empty()) {
        fs::create_directory(file.parent_path());
        const FileDescriptor scores = openFile(file, O_RDWR | O_CREAT | O_APPEND);
        flock(scores.get(), LOCK_EX);  // As ScoreStore does.
        endTornLine(scores, file);
        writeAll(scores, lines.data, file);
        syncToDisk(file);
    }
    return tailAfter(file, known, INT32_MAX);
}

RunListing listRunsSince(int64_t token) {
    constexpr double kSecondsPerListing = 0.5;
    static std::mutex mutex;
    static train::RunCatalog catalog;
    static std::vector<std::pair<fs::path, size_t>> sent;
    static int64_t lastToken = std::random_device()();

    const std::scoped_lock lock(mutex);
    std::vector<train::RunSummary> runs = catalog.refresh(kSecondsPerListing);
    const bool isSameList =
        token == lastToken &&
        std::ranges::equal(runs, sent, {}, &train::RunSummary::folder, &std::pair<fs::path, size_t>::first);
    RunListing listing{.queue = launch::readQueue(), .token = ++lastToken, .isWhole = !isSameList};
    listing.isHalted = listing.queue.isHalted();
    for (launch::QueuedRun& run : listing.queue.runs) {
        run.settings.erase("held_out_clips");
    }
    sent.resize(runs.size());
    for (size_t index = 0; index < runs.size(); ++index) {
        coarsen(runs[index]);
        // As text, since a score that is not a number differs from itself.
        const std::pair<fs::path, size_t> now(runs[index].folder,
                                              std::hash<std::string>()(toLine(runs[index])));
        if (std::exchange(sent[index], now) != now || listing.isWhole) {
            listing.runs.push_back(std::move(runs[index]));
        }
    }
    return listing;
}

void enqueueRunWith(const Trainer& trainer, const config::Options& options) {
    launch::enqueueRun(trainer.program, options);
}

void startSweepWith(const Trainer& trainer, const config::Options& options,
                    const std::vector<std::string>& entries, Reporter& reporter) {
    const config::Preset* preset = config::startingPoints().presetOf(options);
    const auto optionsWith = [&](const Json& values) {
        const std::string model = values.value("model_name_or_path", options.text("model_name_or_path"));
        Json changes =
            preset != nullptr ? config::startingPoints().optionsOf(*preset, model) : Json::object();
        changes.update(values);
        config::Options own = options;
        for (const auto& [name, value] : changes.items()) {
            own.set(name, value);
        }
        return own;
    };
    launch::startSweep(trainer.program, options.text("output_dir"),
                       launch::planSweep(launch::combinationsOf(entries), optionsWith, reporter));
}

void wakeQueueWith(const Trainer& trainer) {
    launch::wakeQueue(trainer.program);
}

config::Options optionsOfQueuedRun(int64_t id) {
    launch::RunQueue queue = launch::readQueue();
    return launch::requireQueued(queue, id)->options();
}

config::Options optionsLikeRun(const fs::path& folder, const fs::path& model) {
    const train::RunFolder run(folder);
    return model.empty() ? launch::clonedOptions(run) : launch::optionsStartingFrom(run, model);
}

launch::NextRun planRunAfter(const fs::path& folder, const eval::Corrections& corrections) {
    return launch::planNextRun(folder, corrections, launch::checkedLinesIn(eval::openOwnArchive(), folder));
}

}  // namespace wavtune::commands
