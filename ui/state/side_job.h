#pragma once

#include <deque>

#include <QTimer>

#include "core/base/programs.h"
#include "core/launch/control/side_evaluation.h"
#include "core/train/run/events.h"
#include "ui/base/background_job.h"

namespace wavtune {

/// Has `wavtune` evaluate, one request after another. Unlike a run, it ends with the window.
class SideJob : public QObject {
    Q_OBJECT

public:
    SideJob(fs::path program, QObject* parent);
    ~SideJob() override;

    /// `runFolder` is empty if no run is open.
    void add(const launch::SideRequest& request, const fs::path& runFolder);
    /// Also drops the requests that wait.
    void cancel();
    bool isBusy() const { return isBusy_; }

signals:
    void reported(const QString& message, bool isProblem);
    void finished(const fs::path& folder, bool findsBadLabels);

private:
    void startNext();
    void launch(const launch::SideCommand& command);
    void poll();
    void wrapUp(const std::vector<train::TimedEvent>& events);
    void end(const QString& message, bool isProblem);

    fs::path program_;
    std::deque<std::pair<launch::SideRequest, fs::path>> waiting_;
    bool isBusy_ = false;
    bool wasCancelled_ = false;
    bool findsBadLabels_ = false;
    fs::path folder_;
    // Both are memory files, so reading them cannot block the window.
    FileDescriptor output_;
    FileDescriptor events_;
    std::string shownLine_;
    std::optional<ChildProcess> process_;
    QTimer pollTimer_;
    BackgroundJob filing_;
};

}  // namespace wavtune
