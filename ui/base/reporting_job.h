#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include <QObject>
#include <QScopeGuard>
#include <QTimer>

#include "core/base/reporter.h"
#include "ui/base/background_job.h"

namespace wavtune {

/// A BackgroundJob for long work that takes a Reporter. It passes on the progress, and cancelling it ends the
/// work at its next report.
class ReportingJob : public QObject {
    Q_OBJECT

public:
    ReportingJob();
    ~ReportingJob() override;

    /// As BackgroundJob::start, but `work` is called with a Reporter. Earlier work is cancelled.
    template <class Work, class Done, class Failed>
    void start(Work work, Done done, Failed failed) {
        job_.start(
            [work = std::move(work), relay = begin()] {
                // Long work such as a download must not hold one of the pool's few threads.
                QThreadPool::globalInstance()->releaseThread();
                const auto restore = qScopeGuard([] { QThreadPool::globalInstance()->reserveThread(); });
                return work(*relay);
            },
            [this, done = std::move(done)](auto result) {
                end();
                done(std::move(result));
            },
            [this, failed = std::move(failed)](const QString& cause) {
                end();
                failed(cause);
            });
    }

    void cancel();

    bool isRunning() const { return relay_ != nullptr; }
    /// The newest report; one without a task before the first.
    Progress progress() const;

signals:
    /// At the start, ten times a second from then on, and at the end.
    void progressed();

private:
    struct Relay : SilentReporter {
        void progress(const Progress& update) override;

        std::atomic<bool> isCancelled = false;
        std::mutex mutex;
        Progress newest;
    };

    std::shared_ptr<Relay> begin();
    void end();

    BackgroundJob job_;
    std::shared_ptr<Relay> relay_;
    QTimer ticker_;
};

}  // namespace wavtune
