#include "ui/pages/transcribe/utterance_card.h"

#include <QKeyEvent>

#include "core/speech/audio/audio.h"
#include "ui/widgets/controls.h"

namespace wavtune {

UtteranceCard::UtteranceCard()
    : player_(new Player(this)),
      transport_(new TransportBar(*player_)),
      waveform_(new WaveformView),
      textRow_(new QWidget),
      text_(new QTextEdit),
      restore_(namedButton("restoreUtterance", tr("Restore"))),
      saving_(new ElidedLabel("utteranceSaving", "muted")) {
    setAccessibleName(tr("The chosen utterance"));
    // The Review page has the same widgets, so these need other object names and tooltips.
    for (QWidget* control : transport_->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
        control->setObjectName("utterance_" + control->objectName());
        control->setToolTip({});
    }
    waveform_->setObjectName("utteranceWaveform");
    setNames(text_, "utteranceText", tr("Text of the chosen utterance"));
    text_->setAcceptRichText(false);
    text_->setTabChangesFocus(true);
    text_->setFixedHeight(2 * fontMetrics().lineSpacing() + 16);
    text_->installEventFilter(this);
    restore_->setToolTip(tr("Go back to the model's prediction. Ctrl+Z in the text undoes that."));
    QLabel* keys = new ElidedLabel({}, "muted");
    keys->setText(dotted({tr("Enter: correct, then go on"), tr("Esc: back to the list"),
                          tr("Space, or Ctrl+Space while typing: play and pause")}));

    auto* grid = marginlessLayout<QGridLayout>(textRow_);
    grid->addWidget(text_, 0, 0);
    grid->addWidget(restore_, 0, 1, Qt::AlignTop);
    grid->addWidget(keys, 1, 0);
    grid->addWidget(saving_, 1, 1);
    grid->setColumnStretch(0, 1);
    body()->addWidget(transport_);
    body()->addWidget(waveform_, 1);
    body()->addWidget(textRow_);

    connect(player_, &Player::changed, this,
            [this] { waveform_->setPlayhead(player_->position(), player_->span()); });
    connect(player_, &Player::ended, this, &UtteranceCard::playedThrough);
    connect(waveform_, &WaveformView::seekRequested, player_, &Player::seek);
    connect(waveform_, &WaveformView::spanRequested, player_, &Player::playSpan);
    connect(text_, &QTextEdit::textChanged, this, [this] {
        showWords();
        saving_->setText(tr("Saving…"));
        emit corrected(text_->toPlainText());
    });
    connect(restore_, &QPushButton::clicked, this, [this] {
        if (hypothesis_) {
            text_->setFocus();
            text_->selectAll();
            text_->insertPlainText(QString::fromStdString(hypothesis_->text()));
        }
    });
}

void UtteranceCard::showSound(const std::string& audio, eval::TimeSpan part, bool plays) {
    const auto take = [this](const ShownSound& sound, const QString& hint) {
        waveform_->setSound(sound, hint);
        player_->setClip(sound.samples);
        if (std::exchange(playsOnceDecoded_, false)) {
            player_->play();
        }
    };
    partStart_ = part.start;
    playsOnceDecoded_ = false;
    take({}, {});
    playsOnceDecoded_ = plays;
    decoding_.start(
        [audio, part] {
            return ShownSound::of(speech::decodeAudio(audio, part.start, part.end - part.start));
        },
        [take](const ShownSound& sound) { take(sound, {}); },
        [take](const QString& cause) { take({}, cause); });
}

void UtteranceCard::showText(const std::optional<eval::Utterance>& hypothesis, const QString& text) {
    hypothesis_ = hypothesis;
    textRow_->setVisible(hypothesis.has_value());
    const QSignalBlocker notTyped(text_);
    text_->setPlainText(text);
    text_->moveCursor(QTextCursor::End);
    showWords();
}

void UtteranceCard::showSaving(const QString& problem) {
    saving_->setText(problem.isEmpty() ? tr("Saved") : tr("Not saved"));
    setLook(saving_, problem.isEmpty() ? "muted" : "error");
}

void UtteranceCard::pause() {
    playsOnceDecoded_ = false;
    player_->pause();
}

void UtteranceCard::beginCorrecting() {
    text_->setFocus();
}

void UtteranceCard::showWords() {
    const std::string typed = text_->toPlainText().simplified().toStdString();
    std::vector<speech::Word> words =
        hypothesis_ ? eval::reworded(*hypothesis_, typed).words : std::vector<speech::Word>();
    for (speech::Word& word : words) {
        word.start -= partStart_;
        word.end -= partStart_;
    }
    waveform_->setWords(std::move(words));
    restore_->setEnabled(hypothesis_ && typed != hypothesis_->text());
}

bool UtteranceCard::eventFilter(QObject* watched, QEvent* event) {
    const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
    if (key == Qt::Key_Return || key == Qt::Key_Enter) {
        emit accepted();
    } else if (key == Qt::Key_Escape) {
        emit left();
    } else {
        return Card::eventFilter(watched, event);
    }
    return true;
}

void UtteranceCard::hideEvent(QHideEvent* event) {
    if (!event->spontaneous()) {
        pause();
    }
}

}  // namespace wavtune
