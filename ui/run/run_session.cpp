#include "ui/run/run_session.h"

#include <algorithm>
#include <csignal>

#include "core/base/error.h"
#include "core/demo/demo_data.h"
#include "core/demo/demo_recipe.h"
#include "core/options/config_file.h"
#include "ui/base/widgets.h"

namespace wavtune {
namespace {

/// Also the pace of replotting.
constexpr int kPollMilliseconds = 250;
constexpr QLatin1StringView kErrorPrefix("error: ");

std::shared_ptr<const RunProcess> launchTrainer(const fs::path& trainer, std::vector<std::string> arguments) {
    return std::make_shared<const RunProcess>(trainer, std::move(arguments));
}

}  // namespace

RunSession::RunSession(fs::path trainer, QObject* parent) : QObject(parent), trainer_(std::move(trainer)) {
    pollTimer_.setSingleShot(true);
    pollTimer_.setInterval(kPollMilliseconds);
    connect(&pollTimer_, &QTimer::timeout, this, &RunSession::poll);
}

void RunSession::open(const fs::path& path) {
    turnTo([trainer = trainer_, path]() -> Target {
        const fs::path given = fs::absolute(path);
        if (!fs::exists(given)) {
            throw InputError("{} does not exist", given.string());
        }
        if (fs::is_directory(given)) {
            if (!fs::is_regular_file(RunFolder(given).events())) {
                throw InputError("{} is not a run folder: it has no events.jsonl. Choose a run's output_dir",
                                 given.string());
            }
            return {fs::canonical(given)};
        }
        const RunFolder around(given.parent_path());
        if ((given == around.config() || given == around.events()) && fs::is_regular_file(around.events())) {
            return {fs::canonical(around.root())};
        }
        const fs::path folder = fs::weakly_canonical(fs::absolute(outputDirOf(given)));
        return {folder, launchTrainer(trainer, {"train", given})};
    });
}

void RunSession::startDemo() {
    turnTo([trainer = trainer_]() -> Target {
        const fs::path folder = fs::absolute(freshDemoFolder());
        return {folder, launchTrainer(trainer, {"demo", "--output_dir", folder})};
    });
}

void RunSession::turnTo(const std::function<Target()>& find) {
    const auto attach = [this](const Target& target) {
        folder_ = RunFolder(target.folder.has_filename() ? target.folder : target.folder.parent_path());
        history_ = {};
        follower_ = std::make_shared<RunFollower>(folder_);
        process_ = target.process;
        state_ = process_ ? RunState::Preparing : RunState::Opening;
        wasResumed_ = wasAskedToStop_ = false;
        lastLogLine_.clear();
        ownProblem_.clear();
        pollTimer_.stop();
        poll();
        emit opened();
        emit changed();
    };
    opening_.start(find, attach, [this](const QString& cause) { emit refused(cause); });
}

void RunSession::stop() {
    if (!canStop()) {
        return;
    }
    const bool isOurs = process_ && process_->isAlive();
    if (!isOurs && awaitsStart()) {
        return;
    }
    // A lock held on another machine or in another container has no usable id, and kill(2) would take
    // zero or less for a whole group of processes.
    const int pid = isOurs ? process_->pid() : folder_.owner().value_or(0);
    if (pid > 0 && kill(pid, SIGTERM) == 0) {
        wasAskedToStop_ = true;
        state_ = RunState::Stopping;
    } else if (folder_.owner()) {
        ownProblem_ = tr("This run belongs to another user or machine. Stop it where it was started.");
    }
    emit changed();
}

void RunSession::resume() {
    if (!canResume()) {
        return;
    }
    try {
        process_ = launchTrainer(trainer_, {"train", folder_.config(), "--resume_from_checkpoint", "true"});
        wasResumed_ = true;
        wasAskedToStop_ = false;
        state_ = RunState::Preparing;
        lastLogLine_.clear();
        ownProblem_.clear();
    } catch (const InputError& error) {
        ownProblem_ = error.what();
    }
    emit changed();
}

bool RunSession::canResume() const {
    const bool isCutShort =
        state_ == RunState::Stopped || state_ == RunState::Failed || state_ == RunState::Crashed;
    return isCutShort && !isAlive_ && hasConfig_ && history().start().totalSteps > 0;
}

bool RunSession::isDemo() const {
    return std::ranges::any_of(history().notices(), [](const Notice& notice) {
        return notice.message.find(kDemoCredit) != std::string::npos;
    });
}

const RunHistory& RunSession::history() const {
    // Until a new run starts, its folder may hold an older one, which must not pass for it.
    static const RunHistory kNothingYet;
    return awaitsStart() && !wasResumed_ ? kNothingYet : history_;
}

QString RunSession::problem() const {
    if (!ownProblem_.isEmpty() || (state_ != RunState::Failed && state_ != RunState::Crashed)) {
        return ownProblem_;
    }
    if (!awaitsStart() && !history_.failure().empty()) {
        return QString::fromStdString(history_.failure());
    }
    if (lastLogLine_.startsWith(kErrorPrefix)) {
        return lastLogLine_.mid(kErrorPrefix.size());
    }
    const QString cause =
        tr("The run left no reason for its end: it may have been killed, or the machine went down.");
    return process_ ? tr("%1 Its log is %2").arg(cause, toQString(process_->log())) : cause;
}

void RunSession::poll() {
    polling_.start([follower = follower_, process = process_] { return follower->poll(process.get()); },
                   [this, process = process_](RunNews news) {
                       if (process != process_) {  // Resumed meanwhile, so only the events still hold.
                           news.isProcessAlive = true;
                           news.lastLogLine.clear();
                       }
                       pollTimer_.start();
                       take(news);
                   },
                   [this](const QString& cause) {
                       ownProblem_ = tr("The run's events cannot be followed: %1").arg(cause);
                       emit changed();
                   });
}

void RunSession::take(const RunNews& news) {
    const bool replacesShownRun = news.startsOver && history().startTime();
    if (news.startsOver) {
        history_ = {};
    }
    for (const TimedEvent& event : news.events) {
        history_.apply(event);
    }
    // Before the start, an owner may be another run, which is the very reason why ours is refused.
    const bool isAlive = news.isProcessAlive || (news.hasOwner && !awaitsStart());
    const QString line = QString::fromStdString(news.lastLogLine);
    const bool hasNews = !news.events.empty() || news.startsOver || isAlive != isAlive_ ||
                         news.hasConfig != hasConfig_ || line != lastLogLine_;
    if (isAlive && !isAlive_ && state_ != RunState::Stopping) {
        wasAskedToStop_ = false;  // Someone else has resumed it.
    }
    isAlive_ = isAlive;
    hasConfig_ = news.hasConfig;
    lastLogLine_ = line;

    const RunState before = std::exchange(state_, deriveState());
    if (replacesShownRun) {
        emit opened();
    }
    if (hasNews || state_ != before) {
        emit changed();
    }
    if (state_ == RunState::Finished && before != RunState::Finished && before != RunState::Opening) {
        emit finished();
    }
}

bool RunSession::awaitsStart() const {
    return process_ && history_.startTime().value_or(0) < process_->launchTime();
}

RunState RunSession::deriveState() const {
    if (awaitsStart()) {
        if (isAlive_) {
            return wasAskedToStop_ ? RunState::Stopping : RunState::Preparing;
        }
        return wasAskedToStop_ ? RunState::Stopped : RunState::Failed;
    }
    if (const auto& end = history_.end()) {
        return end->status == "finished"  ? RunState::Finished
               : end->status == "stopped" ? RunState::Stopped
                                          : RunState::Failed;
    }
    if (isAlive_) {
        return wasAskedToStop_ ? RunState::Stopping : RunState::Running;
    }
    return RunState::Crashed;
}

}  // namespace wavtune
