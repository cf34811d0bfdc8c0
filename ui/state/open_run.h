#pragma once

#include <functional>
#include <memory>

#include <QObject>
#include <QThreadPool>
#include <QTimer>

#include "core/commands/host/mirror.h"
#include "core/config/options.h"
#include "core/train/run/event_log.h"
#include "core/train/run/run_folder.h"
#include "core/train/run/run_history.h"
#include "core/train/run/run_state.h"
#include "ui/base/background_job.h"

namespace wavtune {

/// The run that the Monitor and Review pages show. This class starts it or attaches to it, follows its
/// folder, and stops and resumes it. The run goes on when the window closes or opens another.
class OpenRun : public QObject {
    Q_OBJECT

public:
    /// `trainer` is the `wavtune` program.
    explicit OpenRun(fs::path trainer, QObject* parent = nullptr);
    ~OpenRun() override;

    /// Attaches to a run folder, or to the run whose own `run.json` is given; starts any other config.
    void open(const fs::path& path);
    /// Attaches to the host's newest known run that is still going, unless another is opened first.
    void reattach(const commands::Host& host = {});
    /// Starts a detached run on the machine of its `output_dir`, and opens it.
    void start(const config::Options& options);
    /// Adds a run to the queue. The open run stays open.
    void enqueue(const config::Options& options);
    void startDemo();
    /// Asks for a checkpoint after the current update.
    void save();
    void stop();
    void resume();
    /// Resumes another run, and opens it. `maxSteps` makes it longer.
    void resumeRunIn(const fs::path& folder, std::optional<int64_t> maxSteps = {});

    train::RunState state() const { return state_; }
    bool canStop() const {
        return state_ == train::RunState::Preparing || state_ == train::RunState::Running;
    }
    bool canSave() const { return state_ == train::RunState::Running && history().start().totalSteps > 0; }
    /// True from `save` until the checkpoint is written.
    bool isSaving() const { return isSaving_; }
    bool canResume() const;
    bool isDemo() const;
    bool isSlurmJob() const { return process_ && !process_->job().empty(); }
    const fs::path& trainer() const { return trainer_; }
    const train::RunFolder& folder() const { return folder_; }
    const train::RunHistory& history() const;
    /// What the trainer printed last, if it prints to a file.
    const QString& lastLogLine() const { return lastLogLine_; }
    /// Why the run failed, crashed, or could not be stopped or read. Empty if nothing went wrong.
    QString problem() const;

signals:
    /// Another run has been opened, or the folder's run was replaced by a new one.
    void opened();
    /// A run could not be opened, started or queued. The open run stays open.
    void refused(const QString& cause);
    void queued();
    void changed();
    /// The run finished while it was being watched.
    void finished();

private:
    struct FoundRun : commands::FoundRun {
        bool isNew = false;    ///< the process was started just now
        bool resumes = false;  ///< so the folder's earlier events are its own
    };

    void turnTo(const std::function<FoundRun()>& find);
    void attach(const FoundRun& run);
    void signal(int number);
    void poll();
    void take(const train::RunNews& news);
    double launchTime() const { return process_ ? process_->launchTime() : 0; }
    bool awaitsStart() const { return train::awaitsStartEvent(history_, launchTime()); }
    train::RunState withStopRequest(train::RunState state) const;

    fs::path trainer_;
    train::RunFolder folder_{{}};
    train::RunHistory history_;
    train::RunState state_ = train::RunState::None;
    std::shared_ptr<commands::RunWatcher> watcher_;
    std::optional<train::RunProcess> process_;
    bool isAlive_ = false;
    bool hasConfig_ = false;
    bool wasResumed_ = false;
    bool wasAskedToStop_ = false;
    bool isSaving_ = false;
    bool isLaunching_ = false;
    QString lastLogLine_;
    QString processFailure_;
    QString ownProblem_;
    QString pollProblem_;  ///< it lasts until a poll succeeds
    QTimer pollTimer_;
    /// A separate pool, so that a page's long work cannot hold up the plots or a stop.
    QThreadPool pool_;
    BackgroundJob opening_{&pool_};
    BackgroundJob queueing_{&pool_};
    BackgroundJob leaving_{&pool_};
    BackgroundJob signalling_{&pool_};
    BackgroundJob polling_{&pool_};
};

}  // namespace wavtune
