#include "ui/pages/transcribe/transcript_view.h"

#include <QApplication>
#include <QHeaderView>
#include <QInputDialog>
#include <QScopedValueRollback>
#include <QShortcut>
#include <QSplitter>

#include "ui/widgets/controls.h"
#include "ui/widgets/text_table.h"

namespace wavtune {
namespace {

/// The longest pause played beside an utterance, and the longest preview of a recording with no transcript.
constexpr double kLongestSilentPartSeconds = 30;

/// The played span reaches to the middle of the pauses, so that playback skips nothing that the model missed.
eval::TimeSpan playedPartOf(const eval::TimedTranscript& transcript, size_t index) {
    const std::vector<eval::Utterance>& all = transcript.utterances;
    const double from = index > 0 ? (all[index - 1].end + all[index].start) / 2 : 0;
    const double to =
        index + 1 < all.size() ? (all[index].end + all[index + 1].start) / 2 : transcript.duration;
    return {std::max(from, all[index].start - kLongestSilentPartSeconds),
            std::min(to, all[index].end + kLongestSilentPartSeconds)};
}

}  // namespace

TranscriptView::TranscriptView(UtteranceTable& utterances, QBoxLayout* heading)
    : utterances_(utterances),
      rowsOrHint_(new QStackedWidget),
      table_(textTable("utterances", tr("Utterances"))),
      hint_(paragraphLabel("transcriptHint", "muted")),
      replaceBar_(new ReplaceBar(utterances)),
      timeline_(new TimelineView(utterances)),
      card_(new UtteranceCard) {
    table_->setModel(&utterances);
    table_->setWordWrap(true);
    table_->verticalHeader()->setDefaultSectionSize(2 * fontMetrics().lineSpacing() + 8);
    QHeaderView* header = table_->horizontalHeader();
    header->setSectionResizeMode(UtteranceTable::Text, QHeaderView::Stretch);
    header->resizeSection(UtteranceTable::Start, fontMetrics().horizontalAdvance("0:00:00.0") + 12);
    header->resizeSection(UtteranceTable::State, fontMetrics().horizontalAdvance(tr("Confidence")) + 20);
    header->resizeSection(UtteranceTable::Speaker, fontMetrics().horizontalAdvance(tr("Speaker")) + 20);
    hint_->setAlignment(Qt::AlignCenter);
    rowsOrHint_->addWidget(table_);
    rowsOrHint_->addWidget(hint_);
    setFocusProxy(table_);

    QPushButton* editing = namedButton("editTranscript", tr("Edit"));
    editing->setMenu(makeEditMenu());
    editing->setFocusPolicy(Qt::TabFocus);
    heading->addWidget(editing);

    auto* above = new Card;
    above->body()->addLayout(heading);
    above->body()->addWidget(replaceBar_);
    above->body()->addWidget(rowsOrHint_, 1);
    above->body()->addWidget(timeline_);
    QSplitter* splitter = verticalSplitter(above, card_, 60);
    splitter->setHandleWidth(8);
    marginlessLayout<QVBoxLayout>(this)->addWidget(splitter);

    connect(&utterances, &UtteranceTable::modelReset, this, &TranscriptView::showTranscript);
    connect(&utterances, &UtteranceTable::edited, this, [this](double seconds) {
        utterances_.rowCount() > 0 ? choose(utterances_.rowAt(seconds)) : showTranscript();
    });
    connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this] {
        if (!isChoosing_) {
            showUtterance({});
        }
    });
    connect(timeline_, &TimelineView::timeChosen, this, [this](double seconds) {
        // A pause is shared between its two lines.
        const int next = utterances_.rowAt(seconds);
        const bool isEarlier =
            next > 0 && seconds < playedPartOf(utterances_.recording().transcript, next).start;
        choose(isEarlier ? next - 1 : next, seconds);
        table_->setFocus();
    });
    connect(timeline_, &TimelineView::boundaryMoved, this, &TranscriptView::moveBoundary);
    connect(replaceBar_, &ReplaceBar::found, this, [this](int row) { choose(row); });
    connect(replaceBar_, &ReplaceBar::left, table_, qOverload<>(&QWidget::setFocus));
    connectCard();
    addShortcuts();
}

void TranscriptView::connectCard() {
    connect(&utterances_, &UtteranceTable::saving, card_, &UtteranceCard::showSaving);
    connect(&utterances_, &UtteranceTable::saved, card_, &UtteranceCard::showSaved);
    connect(table_, &QTableView::doubleClicked, card_, &UtteranceCard::beginCorrecting);
    connect(card_, &UtteranceCard::corrected, this, [this](const QString& text) {
        if (row() >= 0) {
            utterances_.type(row(), text);
            card_->showWords(line().words);
        }
    });
    connect(card_, &UtteranceCard::playheadMoved, this,
            [this] { timeline_->setPlayhead(card_->playhead()); });
    connect(card_, &UtteranceCard::playedThrough, this, [this] {
        if (!card_->isBeingCorrected()) {  // The text must not change while it is edited.
            playNext();
        }
    });
    connect(card_, &UtteranceCard::accepted, this,
            [this](bool checks) { checks ? setChecked(true) : goOn(); });
    connect(card_, &UtteranceCard::left, table_, qOverload<>(&QWidget::setFocus));
}

void TranscriptView::addShortcuts() {
    // Qt gives unmodified keys to a focused text field before any shortcut.
    auto* playing = new QShortcut(this);
    playing->setKeys({Qt::Key_Space, Qt::CTRL | Qt::Key_Space});
    playing->setContext(Qt::WidgetWithChildrenShortcut);
    connect(playing, &QShortcut::activated, this, [this] {
        if (auto* button = qobject_cast<QAbstractButton*>(focusWidget())) {
            button->click();
        } else {
            card_->togglePlaying();
        }
    });
    auto* correcting = new QShortcut(table_);
    correcting->setKeys({Qt::Key_Return, Qt::Key_Enter, Qt::Key_F2});
    correcting->setContext(Qt::WidgetShortcut);
    connect(correcting, &QShortcut::activated, card_, &UtteranceCard::beginCorrecting);
}

QMenu* TranscriptView::makeEditMenu() {
    constexpr double kNudgeSeconds = 0.1;
    auto* menu = new QMenu(this);
    const auto add = [this, menu](const QString& title, const QList<QKeySequence>& keys,
                                  const std::function<void()>& act) {
        QAction* action = menu->addAction(title, this, act);
        action->setShortcuts(keys);
        action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
        addAction(action);
    };
    const auto addForLine = [&](const QString& title, const QKeySequence& key,
                                const std::function<void()>& act) {
        add(title, {key}, [this, act] {
            if (row() >= 0) {
                act();
            }
        });
    };
    add(tr("Undo"), {QKeySequence::Undo}, [this] { utterances_.undo(); });
    add(tr("Redo"), {Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y}, [this] { utterances_.redo(); });
    menu->addSeparator();
    addForLine(tr("Mark as checked, or as not"), Qt::Key_C, [this] { setChecked(!line().isChecked()); });
    addForLine(tr("Name the speaker…"), Qt::Key_N, [this] { nameSpeaker(); });
    add(tr("Search and replace"), {QKeySequence::Find, Qt::CTRL | Qt::Key_H},
        [this] { replaceBar_->begin(); });
    menu->addSeparator();
    addForLine(tr("Split at the playhead"), Qt::Key_S, [this] { split(); });
    addForLine(tr("Join with the next line"), Qt::Key_J, [this] { join(); });
    addForLine(tr("Begin at the playhead"), Qt::Key_B,
               [this] { moveBoundary(row(), true, card_->playhead()); });
    addForLine(tr("End at the playhead"), Qt::Key_E,
               [this] { moveBoundary(row(), false, card_->playhead()); });
    add(tr("Insert a line in the pause at the playhead"), {Qt::Key_I}, [this] { insertLine(); });
    addForLine(tr("Delete the line"), Qt::Key_Delete, [this] {
        utterances_.edit({{line().start, line().end}});
    });
    menu->addSeparator();
    add(tr("Move the playhead back"), {Qt::Key_Comma}, [this] { card_->movePlayhead(-kNudgeSeconds); });
    add(tr("Move the playhead on"), {Qt::Key_Period}, [this] { card_->movePlayhead(kNudgeSeconds); });
    return menu;
}

void TranscriptView::goTo(const std::string& id, double seconds) {
    place_ = {id, seconds};
    if (id == utterances_.recording().recording.id) {
        choose(utterances_.rowAt(seconds));
    }
}

void TranscriptView::showTranscript() {
    const eval::OpenRecording& open = utterances_.recording();
    const bool isOpen = !open.recording.id.empty();
    timeline_->setVisible(utterances_.rowCount() > 0);
    if (utterances_.rowCount() > 0) {
        choose(open.recording.id == place_.first ? utterances_.rowAt(place_.second) : 0);
        if (std::exchange(takesFocus_, false)) {
            wasCorrecting_ ? card_->beginCorrecting() : table_->setFocus();
        }
        return;
    }
    // Widgets that are hidden now would pass the focus on to whatever comes next.
    if (QWidget* focused = QApplication::focusWidget(); isAncestorOf(focused)) {
        takesFocus_ = true;
        wasCorrecting_ = card_->isBeingCorrected();
    }
    card_->pause();
    card_->showText(std::nullopt, {});
    rowsOrHint_->setCurrentWidget(hint_);
    hint_->setText(
        !isOpen ? QString()
        : open.draft.model.empty()
            ? tr("This recording has no transcript yet. Choose a model above, and press Transcribe all.")
            : tr("There is no speech in this recording."));
    if (isOpen) {
        card_->showSound(open.transcript.audio,
                         {0, std::min(open.transcript.duration, kLongestSilentPartSeconds)}, /*plays=*/false);
    }
}

void TranscriptView::choose(int row, std::optional<double> playhead) {
    if (row >= 0) {
        const QScopedValueRollback choosing(isChoosing_, true);
        rowsOrHint_->setCurrentWidget(table_);
        timeline_->show();
        table_->setCurrentIndex(utterances_.index(row, UtteranceTable::Text));
        showUtterance(playhead);
    }
}

void TranscriptView::showUtterance(std::optional<double> playhead) {
    const eval::OpenRecording& open = utterances_.recording();
    // While rows are removed, the view's row may be past the end.
    if (row() < 0 || row() >= std::ssize(open.transcript.utterances)) {
        return;
    }
    place_ = {open.recording.id, line().start};
    card_->showSound(open.transcript.audio, playedPartOf(open.transcript, row()),
                     std::exchange(playsNext_, false) || card_->isPlaying(), playhead);
    card_->showText(line(), utterances_.predictionFor(row()));
    timeline_->setChosenRow(row());
    replaceBar_->setChosenRow(row());
}

void TranscriptView::playNext() {
    if (row() + 1 < utterances_.rowCount()) {
        playsNext_ = true;
        choose(row() + 1);
        table_->scrollTo(table_->currentIndex(), QAbstractItemView::PositionAtCenter);
    }
}

void TranscriptView::goOn() {
    playsNext_ = true;
    if (!guide_ || !guide_()) {
        playsNext_ = false;
        playNext();
    }
}

void TranscriptView::setChecked(bool isChecked) {
    if (eval::Utterance marked = line(); marked.isChecked() != isChecked) {
        marked.author = isChecked ? eval::Author::CheckedModel : eval::Author::Model;
        utterances_.edit({eval::editTo(marked)});
    }
    if (isChecked) {
        goOn();
    }
}

void TranscriptView::split() {
    if (const std::optional<eval::TranscriptEdit> halves = eval::splitAt(line(), card_->playhead())) {
        utterances_.edit({*halves});
    }
}

void TranscriptView::join() {
    if (row() + 1 < utterances_.rowCount()) {
        utterances_.edit({eval::joined(line(), utterances_.utterances()[row() + 1])});
    }
}

void TranscriptView::insertLine() {
    if (const auto inserted = eval::lineInPauseAt(utterances_.recording().transcript, card_->playhead())) {
        utterances_.edit({*inserted});
    }
}

void TranscriptView::moveBoundary(int row, bool isStart, double seconds) {
    utterances_.edit({eval::withBoundaryAt(utterances_.recording().transcript, row, isStart, seconds)});
    choose(row, seconds);
}

void TranscriptView::nameSpeaker() {
    QStringList names = {line().speaker.empty() ? lastSpeaker_ : QString::fromStdString(line().speaker)};
    for (const eval::Utterance& other : utterances_.utterances()) {
        names << QString::fromStdString(other.speaker);
    }
    names.removeDuplicates();
    auto* dialog = new QInputDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Speaker"));
    dialog->setLabelText(tr("Who says this line?"));
    dialog->setComboBoxEditable(true);
    dialog->setComboBoxItems(names);
    connect(dialog, &QInputDialog::textValueSelected, this,
            [this, named = line()](const QString& name) mutable {
                lastSpeaker_ = name.simplified();
                named.speaker = lastSpeaker_.toStdString();
                utterances_.edit({eval::editTo(named)});
            });
    card_->pause();
    dialog->open();
}

}  // namespace wavtune
