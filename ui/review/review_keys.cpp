#include <QKeyEvent>
#include <QShortcut>

#include "ui/review/clip/clip_card.h"
#include "ui/review/review_page.h"
#include "ui/review/score_card.h"
#include "ui/review/table_card.h"

namespace wavtune {

void ReviewPage::addShortcuts() {
    // Qt gives letters and digits to a focused text field before any shortcut.
    const auto onKey = [this](const QKeySequence& keys, auto action) {
        auto* shortcut = new QShortcut(keys, table_);  // The table is visible only with predictions.
        shortcut->setAutoRepeat(false);
        connect(shortcut, &QShortcut::activated, this, action);
    };
    // A side panel may have replaced the score card.
    const auto scoreCard = [this] {
        if (scoreCard_->isHidden()) {
            views_->setCurrentIndex(Clips);
        }
        return scoreCard_;
    };
    for (const Verdict verdict : kVerdicts) {
        onKey(Qt::Key_1 + static_cast<int>(verdict), [scoreCard, verdict] { scoreCard()->give(verdict); });
    }
    TransportBar* transport = &clipCard_->transport();
    onKey(Qt::Key_C, [scoreCard] { scoreCard()->editCorrection(); });
    onKey(Qt::Key_N, [scoreCard] { scoreCard()->editNote(); });
    onKey(Qt::Key_P, [scoreCard] { scoreCard()->usePrediction(); });
    onKey(Qt::Key_R, [this] { clipCard_->playFromStart(); });
    onKey(Qt::Key_W, [this] { clipCard_->playMarkedWord(); });
    onKey(Qt::Key_I, [this] { clipCard_->toggleLetters(); });
    onKey(Qt::Key_V, [this] { views_->setCurrentIndex((views_->currentIndex() + 1) % views_->count()); });
    onKey(Qt::Key_L, [transport] { transport->toggleLooping(); });
    onKey(Qt::Key_S, [transport] { transport->slowDown(); });
    onKey(Qt::CTRL | Qt::Key_Space, [transport] { transport->togglePlaying(); });
    onKey(QKeySequence::Find, [this] { table_->filters().startSearch(); });
    for (QWidget* view : clipCard_->views() + QList{table_->view()}) {  // Buttons keep their Space.
        new QShortcut(Qt::Key_Space, view, transport, &TransportBar::togglePlaying, Qt::WidgetShortcut);
    }
}

// A shortcut would clash with the window's own Undo.
bool ReviewPage::takeUndoKey(QEvent& event) {
    if (event.type() != QEvent::ShortcutOverride && event.type() != QEvent::KeyPress) {
        return false;
    }
    const auto& key = static_cast<QKeyEvent&>(event);
    if (!key.matches(QKeySequence::Undo) && !key.matches(QKeySequence::Redo)) {
        return false;
    }
    if (event.type() == QEvent::KeyPress) {
        key.matches(QKeySequence::Undo) ? scoreCard_->undo() : scoreCard_->redo();
    }
    event.accept();
    return true;
}

}  // namespace wavtune
