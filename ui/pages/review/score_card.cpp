#include "ui/pages/review/score_card.h"

#include <QGridLayout>
#include <QKeyEvent>

#include "ui/pages/review/prediction_table.h"
#include "ui/state/target_view.h"

namespace wavtune {

ScoreCard::ScoreCard(ScoreKeeper& keeper)
    : keeper_(keeper),
      undo_(namedButton("undoScore", tr("Undo"))),
      goesOn_(new QCheckBox(tr("Then play the next clip"))),
      correctionTitle_(plainLabel({}, "muted")),
      correction_(new QTextEdit),
      usePrediction_(namedButton("usePrediction", tr("Use prediction"))),
      note_(new QLineEdit),
      status_(new ElidedLabel("scoreStatus", "muted")) {
    setAccessibleName(tr("Score by ear"));
    status_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    goesOn_->setObjectName("goesOn");
    goesOn_->setChecked(true);
    setNames(correction_, "correction", tr("Corrected transcript"));
    correction_->setPlaceholderText(tr("What is said (C)"));
    correction_->setToolTip(tr("Change the reference here to correct it. Enter returns to the table."));
    correction_->setAcceptRichText(false);
    correction_->setTabChangesFocus(true);
    correction_->setMinimumHeight(2 * fontMetrics().height() + 12);
    correction_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    usePrediction_->setToolTip(tr("Take the prediction as the corrected transcript (P)"));
    setNames(note_, "note", tr("Note"));
    note_->setPlaceholderText(tr("Note (N)"));
    for (QWidget* control : std::initializer_list<QWidget*>{undo_, goesOn_, usePrediction_}) {
        control->setFocusPolicy(Qt::TabFocus);  // A click leaves the keyboard focus on the table.
    }
    correction_->installEventFilter(this);
    note_->installEventFilter(this);

    auto* heading = new QHBoxLayout;
    heading->addWidget(headingLabel(accessibleName(), 1));
    heading->addWidget(status_, 1);
    auto* correctionHeading = new QHBoxLayout;
    correctionHeading->addWidget(correctionTitle_, 1);
    correctionHeading->addWidget(usePrediction_);
    body()->addLayout(heading);
    body()->addLayout(makeVerdictButtons());
    body()->addWidget(goesOn_);
    body()->addLayout(correctionHeading);
    body()->addWidget(correction_, 1);
    body()->addWidget(note_);

    typingPause_.setSingleShot(true);
    typingPause_.setInterval(300);
    connect(&typingPause_, &QTimer::timeout, this, &ScoreCard::saveTyping);
    const auto saveSoon = [this] {
        if (!typingPause_.isActive()) {
            typingPause_.start();
        }
    };
    connect(correction_, &QTextEdit::textChanged, this, saveSoon);
    connect(note_, &QLineEdit::textEdited, this, saveSoon);
    connect(usePrediction_, &QPushButton::clicked, this, &ScoreCard::usePrediction);
    connect(undo_, &QPushButton::clicked, this, &ScoreCard::undo);
    connect(&keeper, &ScoreKeeper::changed, this, &ScoreCard::showScore);
    connect(&keeper.history(), &QUndoStack::canUndoChanged, undo_, &QWidget::setEnabled);
    undo_->setEnabled(false);
    showScore();
}

QLayout* ScoreCard::makeVerdictButtons() {
    const QStringList meanings = {
        tr("The prediction is what was said"), tr("The prediction differs only in ways that do not matter"),
        tr("The prediction is not what was said"), tr("The reference is not what was said; type what was"),
        tr("The clip is unusable, and is left out when you train again")};
    auto* grid = new QGridLayout;
    grid->setSpacing(4);
    for (const eval::Verdict verdict : eval::kVerdicts) {
        const int place = static_cast<int>(verdict);
        QPushButton* button = verdicts_.at(place) =
            namedButton(QString::fromStdString("verdict_" + eval::verdictName(verdict)),
                        QString("%1  %2").arg(place + 1).arg(verdictTitle(verdict)));
        button->setAccessibleName(verdictTitle(verdict));
        button->setToolTip(meanings[place]);
        button->setCheckable(true);
        button->setFocusPolicy(Qt::TabFocus);
        button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        button->setMinimumWidth(button->sizeHint().width() + 24);  // The chosen one is bold.
        connect(button, &QPushButton::clicked, this, [this, verdict] { give(verdict); });
        grid->addWidget(button, place / 2, place % 2);
    }
    undo_->setToolTip(tr("Ctrl+Z undoes, and Ctrl+Shift+Z redoes"));
    grid->addWidget(undo_, 2, 1);
    grid->setColumnStretch(0, 1);
    grid->setColumnStretch(1, 1);
    return grid;
}

void ScoreCard::showClip(const std::optional<train::Prediction>& clip) {
    saveTyping();
    if (!clip || !clip_ || eval::ClipKey::of(*clip) != eval::ClipKey::of(*clip_)) {
        goesOnAfterCorrection_ = false;
        // This also clears the fields' undo history, which could bring back another clip's text.
        correction_->clear();
        correction_->document()->setModified(false);
        note_->setText({});
    }
    clip_ = clip;
    showScore();
}

void ScoreCard::give(eval::Verdict verdict) {
    if (!clip_ || !keeper_.takesEdits()) {
        return;
    }
    saveTyping();
    const bool takesBack = keeper_.scores()->of(*clip_).verdict == verdict;
    set(eval::ScoreEdit::Field::Verdict, takesBack ? "" : eval::verdictName(verdict));
    if (takesBack) {
        return;
    }
    if (verdict == eval::Verdict::BadReference) {
        editCorrection();
        goesOnAfterCorrection_ = goesOn_->isChecked();
    } else if (goesOn_->isChecked()) {
        emit nextClipRequested();
    }
}

void ScoreCard::editCorrection() {
    correction_->setFocus();
    correction_->moveCursor(QTextCursor::End);
}

void ScoreCard::editNote() {
    note_->setFocus();
    note_->end(false);
}

void ScoreCard::usePrediction() {
    if (clip_) {
        saveTyping();
        set(eval::ScoreEdit::Field::Correction,
            clip_->predictedText == clip_->text ? "" : clip_->predictedText);
    }
}

void ScoreCard::undo() {
    saveTyping();
    keeper_.history().undo();
}

void ScoreCard::redo() {
    saveTyping();
    keeper_.history().redo();
}

void ScoreCard::saveTyping() {
    if (clip_ && correction_->document()->isModified()) {
        const QString typed = correction_->toPlainText().simplified();
        const bool isReference =
            typed == QString::fromStdString(clip_->sourceText.value_or(clip_->text)).simplified();
        set(eval::ScoreEdit::Field::Correction, isReference ? "" : typed.toStdString());
        correction_->document()->setModified(false);
    }
    if (clip_ && note_->isModified()) {
        set(eval::ScoreEdit::Field::Note, note_->text().trimmed().toStdString());
        note_->setModified(false);
    }
}

bool ScoreCard::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::FocusOut) {
        saveTyping();
    }
    const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
    if (key != Qt::Key_Return && key != Qt::Key_Enter && key != Qt::Key_Escape) {
        return Card::eventFilter(watched, event);
    }
    saveTyping();
    emit focusReleased();
    showScore();
    if (std::exchange(goesOnAfterCorrection_, false) && key != Qt::Key_Escape) {
        emit nextClipRequested();
    }
    return true;
}

void ScoreCard::set(eval::ScoreEdit::Field field, const std::string& value) {
    keeper_.edit({eval::ClipKey::of(*clip_), clip_->predictedText, field, value});
    emit scored();
}

void ScoreCard::showScore() {
    const eval::Score score = clip_ ? keeper_.scores()->of(*clip_) : eval::Score();
    const bool isOpen = clip_ && keeper_.takesEdits();
    for (const eval::Verdict verdict : eval::kVerdicts) {
        QPushButton* button = verdicts_.at(static_cast<size_t>(verdict));
        button->setEnabled(isOpen);
        button->setChecked(score.verdict == verdict);
        setLook(button, score.verdict == verdict ? "primary" : "");
    }
    correctionTitle_->setText(
        viewOf(clip_ ? train::targetOf(*clip_) : config::Target::Transcript).correctionTitle);
    usePrediction_->setEnabled(isOpen && !clip_->predictedText.empty());
    correction_->setReadOnly(!isOpen);
    note_->setReadOnly(!isOpen);

    // A field that is being edited keeps its text, even if the user has emptied it.
    const QString transcript = QString::fromStdString(
        score.correction.empty() && clip_ ? clip_->sourceText.value_or(clip_->text) : score.correction);
    const QString typed = correction_->toPlainText().simplified();
    const bool startsAfresh =
        typed.isEmpty() && correction_->hasFocus() && correction_->document()->isUndoAvailable();
    if (!correction_->document()->isModified() && !startsAfresh && typed != transcript.simplified()) {
        correction_->setPlainText(transcript);
        correction_->document()->setModified(false);
    }
    if (const QString note = QString::fromStdString(score.note);
        !note_->isModified() && note_->text().trimmed() != note) {
        note_->setText(note);
    }
    showStatus(score);
}

void ScoreCard::showStatus(const eval::Score& score) {
    const bool isScored = score.verdict || !score.note.empty() || !score.correction.empty();
    if (score.newestVerdict && !score.verdict) {
        status_->setText(tr("Earlier: %1").arg(verdictTitle(*score.newestVerdict)));
        status_->setToolTip(tr("That verdict was on another prediction of this clip."));
    } else {
        status_->setText(isScored && keeper_.isSaved() ? tr("Saved") : QString());
        status_->setToolTip({});
    }
}

}  // namespace wavtune
