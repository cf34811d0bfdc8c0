#include "ui/base/reporting_job.h"

#include <csignal>

#include "core/base/error.h"

namespace wavtune {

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

}  // namespace wavtune
