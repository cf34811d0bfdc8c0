#include "ui/state/open_run.h"

#include <algorithm>
#include <csignal>

#include "core/base/error.h"
#include "core/base/reporter.h"
#include "core/base/stop_signal.h"
#include "core/commands/demo/demo.h"
#include "core/launch/control/run_control.h"
#include "core/launch/options/config_file.h"
#include "core/launch/queue/run_queue.h"
#include "ui/base/text.h"

namespace wavtune {
namespace {

/// The plots are redrawn at the same rate.
constexpr int kPollMilliseconds = 250;

std::shared_ptr<const train::RunProcess> sharedProcess(train::RunProcess process) {
    return std::make_shared<const train::RunProcess>(std::move(process));
}

/// The process that is starting up for the folder, runs in it, or failed before it wrote anything. Else null.
std::shared_ptr<const train::RunProcess> processToFollow(const train::RunFolder& folder) {
    const train::RunProcess process = train::knownRunIn(folder.root()).process;
    return process.isAlive() || !fs::exists(folder.events()) ? sharedProcess(process) : nullptr;
}

}  // namespace

OpenRun::OpenRun(fs::path trainer, QObject* parent) : QObject(parent), trainer_(std::move(trainer)) {
    pollTimer_.setSingleShot(true);
    connect(&pollTimer_, &QTimer::timeout, this, &OpenRun::poll);
}

void OpenRun::open(const fs::path& path) {
    turnTo([trainer = trainer_, path]() -> FoundRun {
        const fs::path given = fs::absolute(path);
        const train::RunFolder around(given.parent_path());
        const bool isRunsOwn =
            (given == around.config() || given == around.events()) && fs::is_regular_file(around.events());
        if (fs::is_regular_file(given) && !isRunsOwn) {
            const fs::path folder = launch::outputDirOf(given);
            return {folder, sharedProcess(train::RunProcess(trainer, {"train", given})), true};
        }
        const train::RunFolder folder = launch::findRunFolder(given);
        SilentReporter silent;
        train::rememberRun({folder.root()}, silent);
        return {folder.root(), processToFollow(folder)};
    });
}

void OpenRun::reattach() {
    const auto find = []() -> std::optional<FoundRun> {
        for (const train::KnownRun& run : train::knownRuns()) {
            if (const train::RunFolder folder(run.folder);
                !run.isSideEvaluation() && (run.process.isAlive() || folder.owner())) {
                return FoundRun{folder.root(), processToFollow(folder)};
            }
        }
        return std::nullopt;
    };
    const auto attachIfIdle = [this](const std::optional<FoundRun>& run) {
        if (run && state_ == train::RunState::None) {
            attach(*run);
        }
    };
    opening_.start(find, attachIfIdle, [this](const QString& cause) { emit refused(cause); });
}

void OpenRun::start(const config::Options& options) {
    turnTo([trainer = trainer_, options]() -> FoundRun {
        return {options.text("output_dir"), sharedProcess(launch::startRun(trainer, options)), true};
    });
}

void OpenRun::enqueue(const config::Options& options) {
    queueing_.add([trainer = trainer_, options] { return launch::enqueueRun(trainer, options); },
                  [this](int64_t /*id*/) { emit queued(); },
                  [this](const QString& cause) { emit refused(cause); });
}

void OpenRun::startDemo() {
    turnTo([trainer = trainer_]() -> FoundRun {
        const fs::path folder = fs::absolute(commands::freshDemoFolder());
        return {folder, sharedProcess(train::RunProcess(trainer, {"demo", "--output_dir", folder})), true};
    });
}

void OpenRun::resumeRunIn(const fs::path& folder, std::optional<int64_t> maxSteps) {
    turnTo([trainer = trainer_, folder, maxSteps]() -> FoundRun {
        return {folder, sharedProcess(launch::resumeRun(trainer, train::RunFolder(folder), maxSteps)), true,
                true};
    });
}

void OpenRun::turnTo(const std::function<FoundRun()>& find) {
    opening_.start(
        find, [this](const FoundRun& run) { attach(run); },
        [this](const QString& cause) { emit refused(cause); });
}

void OpenRun::attach(const FoundRun& run) {
    folder_ = train::RunFolder(run.folder);
    history_ = {};
    follower_ = std::make_shared<train::RunFollower>(folder_);
    process_ = run.process;
    state_ = run.isNew ? train::RunState::Preparing : train::RunState::Opening;
    wasResumed_ = run.resumes;
    wasAskedToStop_ = isSaving_ = isLaunching_ = false;
    lastLogLine_.clear();
    ownProblem_.clear();
    pollTimer_.stop();
    signalling_.cancel();
    poll();
    emit opened();
    emit changed();
}

void OpenRun::save() {
    if (canSave() && !isSaving_) {
        isSaving_ = true;
        signalOwner(kSaveSignal);
        emit changed();
    }
}

void OpenRun::stop() {
    if (!canStop()) {
        return;
    }
    if (!awaitsStart()) {
        signalOwner(SIGTERM);
    } else if (!process_->signal(SIGTERM)) {
        return;
    }
    wasAskedToStop_ = true;
    state_ = train::RunState::Stopping;
    emit changed();
}

void OpenRun::signalOwner(int signal) {
    const auto send = [folder = folder_, signal] {
        if (folder.owner()) {  // Else it has just ended, as the next poll will show.
            launch::signalRun(folder, signal);
        }
    };
    signalling_.start(
        send, [] {},
        [this](const QString& cause) {
            wasAskedToStop_ = isSaving_ = false;
            ownProblem_ = cause;
            emit changed();
        });
}

void OpenRun::resume() {
    if (!canResume()) {
        return;
    }
    isLaunching_ = true;
    const auto follow = [this](train::RunProcess process) {
        process_ = sharedProcess(std::move(process));
        wasResumed_ = true;
        wasAskedToStop_ = isLaunching_ = false;
        state_ = train::RunState::Preparing;
        lastLogLine_.clear();
        ownProblem_.clear();
        emit changed();
    };
    const auto explain = [this](const QString& cause) {
        isLaunching_ = false;
        ownProblem_ = cause;
        emit changed();
    };
    signalling_.start([trainer = trainer_, folder = folder_] { return launch::resumeRun(trainer, folder); },
                      follow, explain);
    emit changed();
}

bool OpenRun::canResume() const {
    return train::isCutShort(state_) && !isAlive_ && !isLaunching_ && hasConfig_ &&
           history().start().totalSteps > 0;
}

bool OpenRun::isDemo() const {
    return std::ranges::any_of(history().notices(), [](const train::Notice& notice) {
        return notice.message.find(commands::kDemoCredit) != std::string::npos;
    });
}

const train::RunHistory& OpenRun::history() const {
    // Until a new run starts, its folder may hold an older run, whose history must not be shown.
    static const train::RunHistory kNothingYet;
    return awaitsStart() && !wasResumed_ ? kNothingYet : history_;
}

QString OpenRun::problem() const {
    if (!ownProblem_.isEmpty() || (state_ != train::RunState::Failed && state_ != train::RunState::Crashed)) {
        return ownProblem_;
    }
    if (!awaitsStart() && !history_.failure().empty()) {
        return QString::fromStdString(history_.failure());
    }
    if (!processFailure_.isEmpty()) {
        return processFailure_;
    }
    const QString cause =
        tr("The run left no reason for its end: it may have been killed, or the machine went down.");
    return process_ && !process_->log().empty()
               ? tr("%1 Its log is %2").arg(cause, toQString(process_->log()))
               : cause;
}

void OpenRun::poll() {
    polling_.start([follower = follower_, process = process_] { return follower->poll(process.get()); },
                   [this, process = process_](train::RunNews news) {
                       if (process != process_) {  // It was resumed, so only the events are valid.
                           news.isProcessAlive = true;
                           news.lastLogLine.clear();
                       }
                       pollTimer_.start(news.hasMore ? 0 : kPollMilliseconds);
                       take(news);
                   },
                   [this](const QString& cause) {
                       ownProblem_ = tr("The run's events cannot be followed: %1").arg(cause);
                       emit changed();
                   });
}

void OpenRun::take(const train::RunNews& news) {
    const bool replacesShownRun = news.startsOver && history().startTime();
    if (news.startsOver) {
        history_ = {};
    }
    for (const train::TimedEvent& event : news.events) {
        history_.apply(event);
        isSaving_ = isSaving_ && !std::holds_alternative<train::CheckpointEvent>(event.event);
    }
    if (news.hasMore) {  // The state is known only at the log's end.
        if (replacesShownRun) {
            emit opened();
        }
        emit changed();
        return;
    }
    // Before our run starts, the folder's owner may be another run, which is why ours will be refused.
    const bool isAlive = news.isProcessAlive || (news.hasOwner && !awaitsStart());
    const QString line = QString::fromStdString(news.lastLogLine);
    const bool hasNews = !news.events.empty() || news.startsOver || isAlive != isAlive_ ||
                         news.hasConfig != hasConfig_ || line != lastLogLine_;
    if (isAlive && !isAlive_ && state_ != train::RunState::Stopping) {
        wasAskedToStop_ = false;  // Someone else has resumed it.
    }
    isAlive_ = isAlive;
    hasConfig_ = news.hasConfig;
    lastLogLine_ = line;
    processFailure_ = QString::fromStdString(news.processFailure);

    const train::RunState before =
        std::exchange(state_, withStopRequest(train::runStateOf(history_, news, launchTime())));
    isSaving_ = isSaving_ && state_ == train::RunState::Running;
    if (replacesShownRun) {
        emit opened();
    }
    if (hasNews || state_ != before) {
        emit changed();
    }
    if (state_ == train::RunState::Finished && before != train::RunState::Finished &&
        before != train::RunState::Opening) {
        emit finished();
    }
}

train::RunState OpenRun::withStopRequest(train::RunState state) const {
    if (!wasAskedToStop_) {
        return state;
    }
    // A process that is stopped before its start writes no end event, which would look like a failure.
    return train::isGoing(state) ? train::RunState::Stopping
           : awaitsStart()       ? train::RunState::Stopped
                                 : state;
}

}  // namespace wavtune
