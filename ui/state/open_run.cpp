#include "ui/state/open_run.h"

#include <algorithm>
#include <csignal>

#include "core/base/error.h"
#include "core/base/stop_signal.h"
#include "core/commands/demo/demo.h"
#include "core/commands/host/shared_scores.h"
#include "core/launch/options/config_file.h"
#include "core/train/run/event_format.h"
#include "ui/base/text.h"

namespace wavtune {
namespace {

/// The plots are redrawn at the same rate.
constexpr int kPollMilliseconds = 250;
constexpr int kRetryMilliseconds = 1000;

}  // namespace

OpenRun::OpenRun(fs::path trainer, QObject* parent) : QObject(parent), trainer_(std::move(trainer)) {
    pollTimer_.setSingleShot(true);
    connect(&pollTimer_, &QTimer::timeout, this, &OpenRun::poll);
}

OpenRun::~OpenRun() {
    commands::secureScores(folder_.root());
    commands::Host::disconnectAll();  // Or the pools would wait for a server that does not answer.
}

void OpenRun::open(const fs::path& path) {
    turnTo([trainer = trainer_, path]() -> FoundRun {
        const fs::path given = fs::absolute(path);
        const train::RunFolder around(given.parent_path());
        const bool isRunsOwn =
            (given == around.config() || given == around.events()) && fs::is_regular_file(around.events());
        if (fs::is_regular_file(given) && !isRunsOwn && commands::Host::of(given).isLocal()) {
            const fs::path folder = launch::outputDirOf(given);
            return {{folder, train::RunProcess(trainer, {"train", given})}, true};
        }
        return {commands::Host::of(given).call(commands::kOpenRun, given)};
    });
}

void OpenRun::reattach(const commands::Host& host) {
    const auto find = [host] { return host.call(commands::kFindGoingRun); };
    const auto attachIfIdle = [this](const std::optional<commands::FoundRun>& run) {
        if (run && state_ == train::RunState::None) {
            attach({*run});
        }
    };
    opening_.start(find, attachIfIdle, [this](const QString& cause) { emit refused(cause); });
}

void OpenRun::start(const config::Options& options) {
    turnTo([trainer = trainer_, options]() -> FoundRun {
        return {commands::Host::of(options.text("output_dir"))
                    .call(commands::kStartRun, commands::Trainer{trainer}, options),
                true};
    });
}

void OpenRun::enqueue(const config::Options& options) {
    queueing_.add(
        [trainer = trainer_, options] {
            commands::Host::of(options.text("output_dir"))
                .call(commands::kEnqueueRun, commands::Trainer{trainer}, options);
        },
        [this] { emit queued(); }, [this](const QString& cause) { emit refused(cause); });
}

void OpenRun::startDemo() {
    turnTo([trainer = trainer_]() -> FoundRun {
        const fs::path folder = fs::absolute(commands::freshDemoFolder());
        return {{folder, train::RunProcess(trainer, {"demo", "--output_dir", folder})}, true};
    });
}

void OpenRun::resumeRunIn(const fs::path& folder, std::optional<int64_t> maxSteps) {
    turnTo([trainer = trainer_, folder, maxSteps]() -> FoundRun {
        return {commands::Host::of(folder).call(commands::kResumeRun, commands::Trainer{trainer}, folder,
                                                maxSteps),
                true, true};
    });
}

void OpenRun::turnTo(const std::function<FoundRun()>& find) {
    opening_.start(
        find, [this](const FoundRun& run) { attach(run); },
        [this](const QString& cause) { emit refused(cause); });
}

void OpenRun::attach(const FoundRun& run) {
    leaving_.add([left = folder_.root()] { commands::secureScores(left); }, [] {}, [](const QString&) {});
    folder_ = train::RunFolder(run.folder);
    history_ = {};
    watcher_ = std::make_shared<commands::RunWatcher>(run.folder);
    pollProblem_.clear();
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
        signal(kSaveSignal);
        emit changed();
    }
}

void OpenRun::stop() {
    if (!canStop()) {
        return;
    }
    signal(SIGTERM);
    wasAskedToStop_ = true;
    state_ = train::RunState::Stopping;
    emit changed();
}

void OpenRun::signal(int number) {
    const auto send = [folder = folder_.root(),
                       starting = state_ == train::RunState::Preparing ? process_ : std::nullopt, number] {
        commands::Host::of(folder).call(commands::kSignalRun, folder, starting, number);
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
    const auto follow = [this](const commands::FoundRun& run) {
        process_ = run.process;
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
    signalling_.start(
        [trainer = trainer_, folder = folder_.root()] {
            return commands::Host::of(folder).call(commands::kResumeRun, commands::Trainer{trainer}, folder,
                                                   std::nullopt);
        },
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
    if (!pollProblem_.isEmpty()) {
        return pollProblem_;
    }
    if (state_ == train::RunState::Unknown) {
        return QString::fromStdString(train::describeAbsence(history_.start()));
    }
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
    polling_.start([watcher = watcher_, process = process_] { return watcher->poll(process); },
                   [this, launched = launchTime()](train::RunNews news) {
                       if (launched != launchTime()) {  // It was resumed, so only the events are valid.
                           news.isProcessAlive = true;
                           news.lastLogLine.clear();
                       }
                       pollTimer_.start(news.hasMore ? 0 : kPollMilliseconds);
                       take(news);
                   },
                   [this](const QString& cause) {
                       pollProblem_ =
                           tr("The run cannot be followed just now: %1. wavtune keeps trying.").arg(cause);
                       pollTimer_.start(kRetryMilliseconds);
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
    const bool isAlive = news.isProcessAlive || ((news.hasOwner || news.isAliveElsewhere) && !awaitsStart());
    const QString problem = QString::fromStdString(news.problem);
    const QString line = QString::fromStdString(news.lastLogLine);
    const bool hasNews = std::exchange(pollProblem_, problem) != problem || !news.events.empty() ||
                         news.startsOver || isAlive != isAlive_ || news.hasConfig != hasConfig_ ||
                         line != lastLogLine_;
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
