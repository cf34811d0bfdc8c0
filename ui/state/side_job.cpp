#include "ui/state/side_job.h"

#include "core/train/run/run_folder.h"
#include "ui/base/text.h"

namespace wavtune {
namespace {

constexpr QLatin1StringView kSideErrorPrefix("error: ");
constexpr QLatin1StringView kSideWarningPrefix("warning: ");

/// Whether the evaluation in `folder` has results; if not, the folder is removed.
bool keepIfFinished(const fs::path& folder) {
    std::error_code leftBehind;
    const bool isFinished = fs::exists(RunFolder(folder).evalResults(), leftBehind);
    if (!isFinished) {
        fs::remove_all(folder, leftBehind);
    }
    return isFinished;
}

}  // namespace

fs::path sideEvaluationHome(const fs::path& runFolder) {
    const bool canKeep = !runFolder.empty() && whyUnwritable(ReviewFolder(runFolder).evaluations()).empty();
    return canKeep ? runFolder : fs::absolute(cacheFolder());
}

SideJob::SideJob(fs::path program, QObject* parent) : QObject(parent), program_(std::move(program)) {
    process_.setStandardOutputFile(QProcess::nullDevice());
    process_.setReadChannel(QProcess::StandardError);
    connect(&process_, &QProcess::readyReadStandardError, this, &SideJob::readMessages);
    connect(&process_, &QProcess::finished, this, &SideJob::wrapUp);
    connect(&process_, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
        if (error == QProcess::FailedToStart) {
            failure_ = tr("%1 cannot be started: %2").arg(toQString(program_), process_.errorString());
            wrapUp();
        }
    });
}

SideJob::~SideJob() {
    process_.disconnect(this);
    if (process_.state() != QProcess::NotRunning) {
        process_.kill();  // Its workers die with it.
        process_.waitForFinished();
        keepIfFinished(folder_);
    }
}

void SideJob::add(const SideRequest& request, const fs::path& runFolder) {
    waiting_.emplace_back(request, runFolder);
    startNext();
}

void SideJob::cancel() {
    waiting_.clear();
    wasCancelled_ = true;
    process_.kill();  // A clean stop would finish its batch first, and there is nothing to save.
    emit reported(tr("Cancelling…"), false);
}

void SideJob::startNext() {
    if (isBusy_ || waiting_.empty()) {
        return;
    }
    const SideRequest request = waiting_.front().first;
    const fs::path run = waiting_.front().second;
    waiting_.pop_front();
    findsBadLabels_ = request.ranks;
    isBusy_ = true;
    wasCancelled_ = false;
    failure_.clear();
    warnings_.clear();
    const QString work = request.audio.empty() ? tr("Evaluating %1…") : tr("Transcribing with %1…");
    emit reported(work.arg(toQString(request.model)), false);
    filing_.start(
        [request, run] { return prepareSideEvaluation(request, ReviewFolder(sideEvaluationHome(run)), run); },
        [this](const SideCommand& command) { launch(command); },
        [this](const QString& cause) { end(cause, true); });
}

void SideJob::launch(const SideCommand& command) {
    folder_ = command.folder;
    if (wasCancelled_) {
        wrapUp();
        return;
    }
    QStringList arguments;
    for (const std::string& argument : command.arguments) {
        arguments << toQString(argument);
    }
    process_.start(toQString(program_), arguments, QIODevice::ReadOnly);
}

void SideJob::readMessages() {
    while (process_.canReadLine()) {
        const QString line = QString::fromUtf8(process_.readLine()).trimmed();
        if (line.startsWith(kSideErrorPrefix)) {
            failure_ = line.mid(kSideErrorPrefix.size());
        } else if (line.startsWith(kSideWarningPrefix)) {
            warnings_ << line.mid(kSideWarningPrefix.size());
        } else if (!wasCancelled_) {
            emit reported(line, false);
        }
    }
}

void SideJob::wrapUp() {
    readMessages();
    const auto tell = [this](bool isFinished) {
        if (isFinished) {
            emit finished(folder_, findsBadLabels_);
            const QString done = tr("Done. The results are in %1").arg(toQString(folder_));
            end(warnings_.isEmpty() ? done : dotted(warnings_.mid(0, 3) << done), !warnings_.isEmpty());
        } else if (wasCancelled_) {
            end(tr("Cancelled."), false);
        } else {
            const QString cause =
                failure_.isEmpty() ? tr("wavtune was killed; memory may have run out.") : failure_;
            end(dotted(warnings_.mid(0, 3) << cause), true);
        }
    };
    filing_.start([folder = folder_] { return keepIfFinished(folder); }, tell,
                  [this](const QString& cause) { end(cause, true); });
}

void SideJob::end(const QString& message, bool isProblem) {
    isBusy_ = false;
    emit reported(message, isProblem);
    startNext();
}

}  // namespace wavtune
