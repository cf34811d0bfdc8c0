#include "core/train/run/run_summary.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/stopwatch.h"
#include "core/config/option_table.h"
#include "core/train/run/state_file.h"

namespace wavtune::train {
namespace {

constexpr int kSummaryColumns = 500;
constexpr size_t kSummaryWarnings = 5;

/// Changes whenever an ended run's summary would.
std::string stampOf(const KnownRun& run) {
    const RunFolder folder(run.folder);
    std::error_code missing;
    return fmt::format(
        "{} {} {} {} {}", run.process.launchTime(),
        fs::last_write_time(ReviewFolder(run.folder).label(), missing).time_since_epoch().count(),
        fs::file_size(folder.events(), missing),
        fs::last_write_time(folder.events(), missing).time_since_epoch().count(),
        fs::last_write_time(folder.root(), missing).time_since_epoch().count());
}

RunNews readOn(RunFollower& follower, RunHistory& history, const RunProcess& process) {
    RunNews news = follower.poll(&process);
    if (news.startsOver) {
        history = {};
    }
    for (const TimedEvent& timed : news.events) {
        history.applyWithoutMemory(timed);
    }
    return news;
}

void addHistory(RunSummary& summary, const RunHistory& history) {
    summary.start = history.start();
    summary.startTime = history.startTime();
    summary.step = history.currentStep();
    summary.evaluations = history.evaluations();
    summary.otherEvaluations = history.otherEvaluations();
    if (const RecordedEvaluation* best = history.bestEvaluation()) {
        summary.best = *best;
    }
    Series loss;
    for (const StepEvent& step : history.steps()) {
        loss.add(static_cast<double>(step.step), step.loss);
    }
    summary.loss = decimate(smoothed(loss), 0, static_cast<double>(summary.step) + 1, kSummaryColumns);
    for (const Notice& notice : history.notices()) {
        if (notice.severity == Severity::Warning) {
            summary.warnings.push_back(notice.message);
        }
    }
    const auto surplus =
        static_cast<int64_t>(summary.warnings.size() - std::min(summary.warnings.size(), kSummaryWarnings));
    summary.warnings.erase(summary.warnings.begin(), summary.warnings.begin() + surplus);
    if (summary.state == RunState::Running) {
        summary.secondsLeft = history.secondsLeft();
        for (const UsageCurve& curve : history.usage()) {
            summary.usage.push_back(curve.newest());
        }
    }
}

RunSummary summaryOf(const KnownRun& run, const RunHistory& history, const RunNews& news) {
    RunSummary summary{run.folder};
    const bool awaitsStart = awaitsStartEvent(history, run.process.launchTime());
    // A launch that has failed, or is about to be refused, does not hide the run that the folder holds.
    const bool showsFoldersRun =
        history.startTime() && (!news.isProcessAlive || (news.hasOwner && !history.end()));
    summary.state = runStateOf(history, news, showsFoldersRun ? 0 : run.process.launchTime());
    if (!isGoing(summary.state)) {
        summary.failure = awaitsStart && !news.processFailure.empty() ? news.processFailure
                          : isCutShort(summary.state)                 ? history.failure()
                                                                      : "";
    }
    addHistory(summary, history);
    const RunFolder folder(run.folder);
    summary.models = modelsIn(folder);
    try {
        summary.options = readJsonObject(folder.config());
        summary.label = loadStateFile<RunLabel>(ReviewFolder(run.folder).label());
    } catch (const InputError&) {
        // Its events still tell how it went.
    }
    if (config::transcribes(summary.options)) {  // It has no references, so its scores mean nothing.
        summary.best.reset();
        summary.evaluations.clear();
    }
    return summary;
}

}  // namespace

std::vector<fs::path> modelsIn(const RunFolder& folder) {
    std::vector<fs::path> models = {folder.best(), folder.root()};
    const std::vector<int64_t> steps = folder.checkpointSteps();
    std::transform(steps.rbegin(), steps.rend(), std::back_inserter(models),
                   [&folder](int64_t step) { return folder.checkpoint(step); });
    std::erase_if(models, [](const fs::path& model) {
        std::error_code hidden;
        return !fs::exists(model / "model.safetensors", hidden);
    });
    return models;
}

RunSummary summarizeRun(const RunFolder& folder) {
    const KnownRun run = knownRunIn(folder.root());
    RunFollower follower(folder);
    RunHistory history;
    RunNews news;
    do {
        news = readOn(follower, history, run.process);
    } while (news.hasMore);
    return summaryOf(run, history, news);
}

std::vector<RunSummary> RunCatalog::refresh(double seconds) {
    const Stopwatch stopwatch;
    std::vector<RunSummary> summaries;
    std::map<std::string, Entry> kept;
    for (const KnownRun& run : knownRuns()) {
        if (run.isSideEvaluation()) {
            continue;
        }
        Entry& entry = kept[run.folder] = std::exchange(entries_[run.folder], {});
        entry.summary.folder = run.folder;
        const std::string stamp = stampOf(run);
        if (stamp != entry.stamp && !entry.follower) {
            entry.follower.emplace(RunFolder(run.folder));
        }
        try {
            // Each gets one look even past the deadline if it is up to date, so that going runs stay live.
            bool isFirstLook = isGoing(entry.summary.state);
            while (entry.follower && (std::exchange(isFirstLook, false) || stopwatch.seconds() < seconds)) {
                if (const RunNews news = readOn(*entry.follower, entry.history, run.process); !news.hasMore) {
                    entry.summary = summaryOf(run, entry.history, news);
                    if (!isGoing(entry.summary.state)) {
                        entry = {.stamp = stamp, .summary = std::move(entry.summary)};
                    }
                    break;
                }
            }
        } catch (const std::system_error& error) {
            entry = {.stamp = stamp,
                     .summary = {.folder = run.folder, .state = RunState::Failed, .failure = error.what()}};
        }
        summaries.push_back(entry.summary);
    }
    entries_ = std::move(kept);
    return summaries;
}

std::vector<std::string> differingOptions(const std::vector<const RunSummary*>& runs) {
    std::vector<Json> saved;
    for (const RunSummary* run : runs) {
        if (run->options.is_object()) {
            saved.push_back(run->options);
        }
    }
    return config::optionsThatDiffer(saved);
}

}  // namespace wavtune::train
