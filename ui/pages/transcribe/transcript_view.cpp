#include "ui/pages/transcribe/transcript_view.h"

#include <QHeaderView>
#include <QShortcut>

#include "ui/widgets/controls.h"
#include "ui/widgets/text_table.h"

namespace wavtune {
namespace {

/// The longest pause played beside an utterance, and the longest preview of a recording with no transcript.
constexpr double kLongestSilentPartSeconds = 30;

/// The played span reaches to the middle of the pauses, so that playback skips nothing that the model missed.
eval::TimeSpan playedPartOf(const eval::KeptTranscript& transcript, size_t index) {
    const std::vector<eval::Utterance>& all = transcript.heard;
    const double from = index > 0 ? (all[index - 1].end + all[index].start) / 2 : 0;
    const double to =
        index + 1 < all.size() ? (all[index].end + all[index + 1].start) / 2 : transcript.entry.duration;
    return {std::max(from, all[index].start - kLongestSilentPartSeconds),
            std::min(to, all[index].end + kLongestSilentPartSeconds)};
}

}  // namespace

TranscriptView::TranscriptView(UtteranceTable& utterances, QLayout* heading)
    : utterances_(utterances),
      rowsOrHint_(new QStackedWidget),
      table_(textTable("utterances", tr("Utterances"))),
      hint_(paragraphLabel("transcriptHint", "muted")),
      card_(new UtteranceCard) {
    table_->setModel(&utterances);
    table_->setWordWrap(true);
    table_->verticalHeader()->setDefaultSectionSize(2 * fontMetrics().lineSpacing() + 8);
    QHeaderView* header = table_->horizontalHeader();
    header->setSectionResizeMode(UtteranceTable::Text, QHeaderView::Stretch);
    header->resizeSection(UtteranceTable::Start, fontMetrics().horizontalAdvance("00:00:00") + 12);
    header->resizeSection(UtteranceTable::Confidence, fontMetrics().horizontalAdvance(tr("Confidence")) + 20);
    hint_->setAlignment(Qt::AlignCenter);
    rowsOrHint_->addWidget(table_);
    rowsOrHint_->addWidget(hint_);
    setFocusProxy(table_);

    auto* above = new Card;
    above->body()->addLayout(heading);
    above->body()->addWidget(rowsOrHint_, 1);
    QSplitter* splitter = verticalSplitter(above, card_, 52);
    splitter->setHandleWidth(8);
    auto* layout = marginlessLayout<QVBoxLayout>(this);
    layout->addWidget(splitter);

    connect(&utterances, &UtteranceTable::modelReset, this, &TranscriptView::showTranscript);
    connect(&utterances, &UtteranceTable::saved, card_, &UtteranceCard::showSaving);
    connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& current) { showUtterance(current.row()); });
    connect(table_, &QTableView::doubleClicked, card_, &UtteranceCard::beginCorrecting);
    connect(card_, &UtteranceCard::corrected, this,
            [this](const QString& text) { utterances_.correct(table_->currentIndex().row(), text); });
    connect(card_, &UtteranceCard::playedThrough, this, [this] {
        if (!card_->isBeingCorrected()) {  // The text must not change while it is edited.
            playNext();
        }
    });
    connect(card_, &UtteranceCard::accepted, this, &TranscriptView::playNext);
    connect(card_, &UtteranceCard::left, table_, [this] { table_->setFocus(); });
    addShortcuts();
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

void TranscriptView::showUntranscribed(const fs::path& audio, double seconds) {
    hint_->setText(tr("This recording has no transcript yet. Choose a model above, and press Transcribe."));
    card_->showSound(audio, {0, std::min(seconds, kLongestSilentPartSeconds)}, /*plays=*/false);
}

void TranscriptView::showTranscript() {
    const std::optional<eval::KeptTranscript>& transcript = utterances_.transcript();
    card_->pause();
    card_->showText(std::nullopt, {});
    hint_->clear();
    if (utterances_.rowCount() > 0) {
        rowsOrHint_->setCurrentWidget(table_);
        table_->setCurrentIndex(utterances_.index(0, UtteranceTable::Text));
        table_->setFocus();
        return;
    }
    rowsOrHint_->setCurrentWidget(hint_);
    if (transcript) {
        showUntranscribed(transcript->entry.audio, transcript->entry.duration);
        hint_->setText(tr("The model found no words in this recording."));
    }
}

void TranscriptView::showUtterance(int row) {
    if (const std::optional<eval::KeptTranscript>& transcript = utterances_.transcript();
        transcript && row >= 0) {
        card_->showSound(transcript->entry.audio, playedPartOf(*transcript, row),
                         std::exchange(playsNext_, false) || card_->isPlaying());
        card_->showText(transcript->heard[row],
                        utterances_.index(row, UtteranceTable::Text).data().toString());
    }
}

void TranscriptView::playNext() {
    if (const QModelIndex next = utterances_.index(table_->currentIndex().row() + 1, UtteranceTable::Text);
        next.isValid()) {
        playsNext_ = true;
        table_->setCurrentIndex(next);
        table_->scrollTo(next, QAbstractItemView::PositionAtCenter);
    }
}

}  // namespace wavtune
