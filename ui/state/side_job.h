#pragma once

#include <deque>

#include <QProcess>

#include "core/launch/control/side_evaluation.h"
#include "ui/base/background_job.h"

namespace wavtune {

/// The folder whose `review/` holds a run's side evaluations: the run's own, or the cache folder if
/// `runFolder` is empty or read-only. It accesses the disk.
fs::path sideEvaluationHome(const fs::path& runFolder);

/// Has `wavtune` evaluate or transcribe, one request after another. Unlike a run, it ends with the window.
class SideJob : public QObject {
    Q_OBJECT

public:
    SideJob(fs::path program, QObject* parent);
    ~SideJob() override;

    /// `runFolder` is empty if no run is open.
    void add(const SideRequest& request, const fs::path& runFolder);
    /// Also drops the requests that wait.
    void cancel();
    bool isBusy() const { return isBusy_; }

signals:
    void reported(const QString& message, bool isProblem);
    void finished(const fs::path& folder, bool findsBadLabels);

private:
    void startNext();
    void launch(const SideCommand& command);
    void readMessages();
    void wrapUp();
    void end(const QString& message, bool isProblem);

    fs::path program_;
    std::deque<std::pair<SideRequest, fs::path>> waiting_;
    bool isBusy_ = false;
    bool wasCancelled_ = false;
    bool findsBadLabels_ = false;
    fs::path folder_;
    QString failure_;
    QStringList warnings_;
    QProcess process_;
    BackgroundJob filing_;
};

}  // namespace wavtune
