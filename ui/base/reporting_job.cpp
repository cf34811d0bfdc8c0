#include "ui/base/reporting_job.h"

#include <csignal>

#include <QProgressBar>

#include "core/base/error.h"
#include "core/base/format.h"
#include "ui/base/widgets.h"

namespace wavtune {
namespace {

constexpr int kProgressTicks = 1000;

QString progressText(const Progress& progress) {
    const auto amount = [&progress](int64_t count) {
        return progress.unit == "bytes" ? QString::fromStdString(formatBytes(count))
                                        : QString("%L1").arg(count);
    };
    const QString task = QString::fromStdString(progress.task);
    return progress.total > 0
               ? ReportingJob::tr("%1: %2 of %3").arg(task, amount(progress.done), amount(progress.total))
               : task;
}

}  // namespace

ReportingJob::ReportingJob() {
    ticker_.setInterval(100);
    connect(&ticker_, &QTimer::timeout, this, &ReportingJob::progressed);
}

ReportingJob::~ReportingJob() {
    if (relay_) {
        relay_->isCancelled = true;
    }
}

void ReportingJob::cancel() {
    if (relay_) {
        relay_->isCancelled = true;
        job_.cancel();
        end();
    }
}

Progress ReportingJob::progress() const {
    if (!relay_) {
        return {};
    }
    const std::lock_guard lock(relay_->mutex);
    return relay_->newest;
}

void ReportingJob::Relay::progress(const Progress& update) {
    if (isCancelled) {
        throw Stopped(SIGINT);
    }
    const std::lock_guard lock(mutex);
    newest = update;
}

std::shared_ptr<ReportingJob::Relay> ReportingJob::begin() {
    if (relay_) {
        relay_->isCancelled = true;
    }
    relay_ = std::make_shared<Relay>();
    ticker_.start();
    emit progressed();
    return relay_;
}

void ReportingJob::end() {
    relay_.reset();
    ticker_.stop();
    emit progressed();
}

QWidget* progressView(const QString& objectName, const ReportingJob& job, const QString& firstWords) {
    auto* label = new ElidedLabel(objectName, "muted");
    auto* bar = thinBar(firstWords);
    auto* view = new QWidget;
    auto* layout = new QVBoxLayout(view);
    layout->setContentsMargins({});
    layout->setSpacing(3);
    layout->addWidget(label);
    layout->addWidget(bar);
    view->hide();
    QObject::connect(&job, &ReportingJob::progressed, view, [&job, view, label, bar, firstWords] {
        const Progress progress = job.progress();
        label->setText(progress.task.empty() ? firstWords : progressText(progress));
        bar->setMaximum(progress.total > 0 ? kProgressTicks : 0);
        bar->setValue(progress.total > 0 ? static_cast<int>(progress.done * kProgressTicks / progress.total)
                                         : 0);
        view->setVisible(job.isRunning());
    });
    return view;
}

}  // namespace wavtune
