#pragma once

#include <functional>
#include <memory>

#include <QObject>
#include <QTimer>

#include "core/run/run_folder.h"
#include "core/run/run_history.h"
#include "ui/base/background_job.h"
#include "ui/run/run_follower.h"

namespace wavtune {

enum class RunState {
    None,       ///< no run is open
    Opening,    ///< its events are being read
    Preparing,  ///< started here, and still checking its inputs
    Running,
    Stopping,
    Finished,
    Stopped,
    Failed,
    Crashed,  ///< its process is gone, and wrote no end
};

/// The run that the window shows: starts it or attaches to it, follows its folder, stops and resumes it.
/// Every page reads from here. A run goes on when the session ends or turns to another.
class RunSession : public QObject {
    Q_OBJECT

public:
    /// `trainer` is the `wavtune` program.
    explicit RunSession(fs::path trainer, QObject* parent = nullptr);

    /// Attaches to a run folder, or to the run whose own `run.json` is given; starts any other config.
    void open(const fs::path& path);
    void startDemo();
    void stop();
    void resume();

    RunState state() const { return state_; }
    bool canStop() const { return state_ == RunState::Preparing || state_ == RunState::Running; }
    bool canResume() const;
    bool isDemo() const;
    const fs::path& trainer() const { return trainer_; }
    const RunFolder& folder() const { return folder_; }
    const RunHistory& history() const;
    /// What the trainer printed last, if it was started here.
    const QString& lastLogLine() const { return lastLogLine_; }
    /// Why the run failed, crashed, or could not be stopped or read; else empty.
    QString problem() const;

signals:
    /// The session has turned to another run, or the folder's run was replaced by a new one.
    void opened();
    /// A run could not be opened or started. The session keeps the one it had.
    void refused(const QString& cause);
    void changed();
    /// The run finished while it was being watched.
    void finished();

private:
    struct Target {
        fs::path folder;
        std::shared_ptr<const RunProcess> process;
    };

    void turnTo(const std::function<Target()>& find);
    void poll();
    void take(const RunNews& news);
    bool awaitsStart() const;
    RunState deriveState() const;

    fs::path trainer_;
    RunFolder folder_{{}};
    RunHistory history_;
    RunState state_ = RunState::None;
    std::shared_ptr<RunFollower> follower_;
    std::shared_ptr<const RunProcess> process_;
    bool isAlive_ = false;
    bool hasConfig_ = false;
    bool wasResumed_ = false;
    bool wasAskedToStop_ = false;
    QString lastLogLine_;
    QString ownProblem_;
    QTimer pollTimer_;
    BackgroundJob opening_;
    BackgroundJob polling_;
};

}  // namespace wavtune
