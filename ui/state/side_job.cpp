#include "ui/state/side_job.h"

#include <csignal>

#include "core/base/format.h"
#include "core/commands/host/review_calls.h"
#include "core/train/run/event_log.h"
#include "core/train/run/run_folder.h"
#include "core/train/run/run_process.h"
#include "ui/base/text.h"

namespace wavtune {
namespace {

/// The path is valid in a child too, which inherits the descriptor under the same number.
std::string ownDescriptorPath(const FileDescriptor& file) {
    return "/proc/self/fd/" + std::to_string(file.get());
}

}  // namespace

SideJob::SideJob(fs::path program, QObject* parent) : QObject(parent), program_(std::move(program)) {
    pollTimer_.setInterval(100);
    connect(&pollTimer_, &QTimer::timeout, this, &SideJob::poll);
}

SideJob::~SideJob() {
    if (process_) {
        process_.reset();  // This kills it, and its workers die with it.
        launch::keepIfFinished(folder_);
    }
}

void SideJob::add(const launch::SideRequest& request, const fs::path& runFolder) {
    waiting_.emplace_back(request, runFolder);
    startNext();
}

void SideJob::cancel() {
    waiting_.clear();
    wasCancelled_ = true;
    if (process_) {
        process_->signal(
            SIGKILL);  // A clean stop would finish its batch first, and there is nothing to save.
    }
    emit reported(tr("Cancelling…"), false);
}

void SideJob::startNext() {
    if (isBusy_ || waiting_.empty()) {
        return;
    }
    const launch::SideRequest request = waiting_.front().first;
    const fs::path run = waiting_.front().second;
    waiting_.pop_front();
    findsBadLabels_ = request.ranks;
    isBusy_ = true;
    wasCancelled_ = false;
    emit reported(tr("Evaluating %1…").arg(toQString(request.model)), false);
    filing_.start(
        [request, run] {
            const commands::Host host = commands::Host::of(run);
            launch::SideCommand command = host.call(commands::kPrepareSideEvaluation, run, request);
            if (!host.isLocal()) {  // Words that came from a host only ever run on that host.
                command.arguments.insert(command.arguments.begin(), {"hosts", "run", host.name(), "--"});
            }
            return command;
        },
        [this](const launch::SideCommand& command) { launch(command); },
        [this](const QString& cause) { end(cause, true); });
}

void SideJob::launch(const launch::SideCommand& command) {
    folder_ = command.folder;
    if (wasCancelled_) {
        wrapUp({});
        return;
    }
    try {
        output_ = memoryFileWith("");
        events_ = memoryFileWith("");
        ProgramCall call{.command = command.arguments,
                         .environment = {{train::kLaunchEventsVariable, ownDescriptorPath(events_)}},
                         .descriptors = {events_.get()}};
        call.command.insert(call.command.begin(), program_);
        process_.emplace(call, output_);
        pollTimer_.start();
    } catch (const std::system_error& error) {
        wrapUp({{.event = train::ErrorEvent{{error.what()}}}});
    }
}

void SideJob::poll() {
    const std::string line = lastLineOf(output_);
    const bool hasEnded = process_->status().has_value();
    const std::vector<train::TimedEvent> events = train::EventReader(ownDescriptorPath(events_)).poll();
    // An error is reported once, as a problem, when the process has ended.
    const bool isFailing = !events.empty() && std::holds_alternative<train::ErrorEvent>(events.back().event);
    if (hasEnded) {
        pollTimer_.stop();
        process_.reset();
        shownLine_.clear();
        wrapUp(events);
    } else if (std::exchange(shownLine_, line) != line && !wasCancelled_ && !isFailing) {
        emit reported(QString::fromStdString(line), false);
    }
}

void SideJob::wrapUp(const std::vector<train::TimedEvent>& events) {
    QStringList warnings;
    QString failure = tr("wavtune was killed; memory may have run out.");
    for (const train::TimedEvent& timed : events) {
        if (const auto* error = std::get_if<train::ErrorEvent>(&timed.event)) {
            failure = QString::fromStdString(printable(error->message));
        } else if (const auto* warning = std::get_if<train::WarningEvent>(&timed.event)) {
            warnings << QString::fromStdString(printable(warning->message));
        }
    }
    const auto tell = [this, warnings, failure](bool isFinished) {
        if (isFinished) {
            emit finished(folder_, findsBadLabels_);
            const QString done = tr("Done. The results are in %1").arg(toQString(shownPath(folder_)));
            end(dotted(warnings.mid(0, 3) << done), !warnings.isEmpty());
        } else if (wasCancelled_) {
            end(tr("Cancelled."), false);
        } else {
            end(dotted(warnings.mid(0, 3) << failure), true);
        }
    };
    filing_.start(
        [folder = folder_] { return commands::Host::of(folder).call(commands::kKeepIfFinished, folder); },
        tell, [this](const QString& cause) { end(cause, true); });
}

void SideJob::end(const QString& message, bool isProblem) {
    isBusy_ = false;
    emit reported(message, isProblem);
    startNext();
}

}  // namespace wavtune
