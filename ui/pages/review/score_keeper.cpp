#include "ui/pages/review/score_keeper.h"

namespace wavtune {

class ScoreKeeper::Command : public QUndoCommand {
public:
    Command(ScoreKeeper& keeper, eval::ScoreEdit edit)
        : keeper_(keeper), inverse_(keeper.scores()->inverseOf(edit)), edit_(std::move(edit)) {}

    void undo() override {
        keeper_.apply(inverse_);
        emit keeper_.revisited(edit_.clip);
    }

    void redo() override {
        keeper_.apply(edit_);
        if (std::exchange(wasDone_, true)) {
            emit keeper_.revisited(edit_.clip);
        }
    }

    /// Text is saved as it is typed, and undone as a whole.
    int id() const override {
        return edit_.field == eval::ScoreEdit::Field::Verdict ? -1 : static_cast<int>(edit_.field);
    }

    bool mergeWith(const QUndoCommand* other) override {
        const eval::ScoreEdit& next = static_cast<const Command*>(other)->edit_;
        if (next.clip == edit_.clip) {
            edit_ = next;
        }
        return next.clip == edit_.clip;
    }

private:
    ScoreKeeper& keeper_;
    eval::ScoreEdit inverse_;
    eval::ScoreEdit edit_;
    bool wasDone_ = false;
};

ScoreKeeper::ScoreKeeper(QObject* parent) : QObject(parent) {
    diskThread_.setMaxThreadCount(1);
    watching_.setInterval(1000);
    connect(&watching_, &QTimer::timeout, this, [this] {
        if (store_ && !isSyncing_) {
            sync();
        }
    });
}

void ScoreKeeper::open(const fs::path& file) {
    history_.clear();
    store_ = std::make_shared<eval::ScoreStore>(file);
    state_ = {.takesEdits = false};
    isLoaded_ = false;
    emit changed();
    sync();
}

void ScoreKeeper::setWatching(bool watches) {
    if (watches) {
        watching_.start();
    } else {
        watching_.stop();
    }
}

void ScoreKeeper::edit(const eval::ScoreEdit& edit) {
    if (takesEdits() && scores()->inverseOf(edit).value != edit.value) {
        history_.push(new Command(*this, edit));
    }
}

void ScoreKeeper::apply(const eval::ScoreEdit& edit) {
    const auto scores = std::make_shared<eval::Scores>(*state_.scores);
    scores->apply(edit);
    state_.scores = scores;
    isSaving_ = true;
    // A BackgroundJob would drop this write when a later one comes or the window closes.
    diskThread_.start([store = store_, edit] { store->save(edit); });
    sync();
    emit changed();
}

void ScoreKeeper::sync() {
    const auto take = [this](eval::ScoreStore::State state) {
        const bool isNews = state.scores != state_.scores || state.problem != state_.problem || isSaving_;
        state_ = std::move(state);
        isSaving_ = isSyncing_ = false;
        if (isNews) {
            emit changed();
        }
        if (!std::exchange(isLoaded_, true)) {
            emit loaded();
        }
    };
    isSyncing_ = true;
    // Only the newest sync's result is used. It runs after every save so far, so no edit can seem to vanish.
    syncing_.start([store = store_] { return store->sync(); }, take,
                   [this, take](const QString& cause) {
                       take({scores(), cause.toStdString(), false});
                   });
}

}  // namespace wavtune
