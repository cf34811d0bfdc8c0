#pragma once

#include <memory>

#include <QTimer>
#include <QUndoStack>

#include "core/eval/review/score_store.h"
#include "ui/base/background_job.h"

namespace wavtune {

/// The open run's scores. An edit shows at once, goes to the disk on another thread, and can be undone.
class ScoreKeeper : public QObject {
    Q_OBJECT

public:
    explicit ScoreKeeper(QObject* parent);

    void open(const fs::path& file);
    /// While this is on, scores from other windows appear within a second.
    void setWatching(bool watches);
    /// Does nothing if the score is unchanged, or if the scores cannot be edited now.
    void edit(const eval::ScoreEdit& edit);
    QUndoStack& history() { return history_; }

    const std::shared_ptr<const eval::Scores>& scores() const { return state_.scores; }
    bool takesEdits() const { return state_.takesEdits; }
    /// Whether the disk has every edit.
    bool isSaved() const { return !isSaving_ && state_.problem.empty(); }
    QString problem() const { return QString::fromStdString(state_.problem); }

signals:
    void changed();
    /// The first reading of the file is done.
    void loaded();
    /// An edit of this clip was undone or redone.
    void revisited(const eval::ClipKey& clip);

private:
    class Command;

    void apply(const eval::ScoreEdit& edit);
    void sync();

    std::shared_ptr<eval::ScoreStore> store_;
    eval::ScoreStore::State state_{.takesEdits = false};
    bool isLoaded_ = false;
    bool isSaving_ = false;
    bool isSyncing_ = false;
    QUndoStack history_;
    QTimer watching_;
    QThreadPool diskThread_;  ///< the only user of `store_`; it finishes every save before it is destroyed
    BackgroundJob syncing_{&diskThread_};
};

}  // namespace wavtune
