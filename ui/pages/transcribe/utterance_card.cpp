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
    keys->setText(dotted({tr("Enter: correct, then go on"), tr("C: checked"), tr("Esc: back to the list"),
                          tr("Ctrl+Space: play")}));
    auto* grid = marginlessLayout<QGridLayout>(textRow_);
    grid->addWidget(text_, 0, 0);
    grid->addWidget(restore_, 0, 1, Qt::AlignTop);
    grid->addWidget(keys, 1, 0);
    grid->addWidget(saving_, 1, 1);
    grid->setColumnStretch(0, 1);
    body()->addWidget(transport_);
    body()->addWidget(waveform_, 1);
    body()->addWidget(textRow_);

    connect(player_, &Player::changed, this, [this] {
        waveform_->setPlayhead(player_->position(), player_->span());
        emit playheadMoved();
    });
    connect(player_, &Player::ended, this, &UtteranceCard::playedThrough);
    connect(waveform_, &WaveformView::seekRequested, player_, &Player::seek);
    connect(waveform_, &WaveformView::spanRequested, player_, &Player::playSpan);
    connect(text_, &QTextEdit::textChanged, this, [this] {
        restore_->setEnabled(text_->toPlainText().simplified() != prediction_);
        emit corrected(text_->toPlainText());
    });
    connect(restore_, &QPushButton::clicked, this, [this] {
        text_->setFocus();
        text_->selectAll();
        text_->insertPlainText(prediction_);
    });
}

void UtteranceCard::showSound(const std::string& audio, eval::TimeSpan part, bool plays,
                              std::optional<double> from) {
    if (audio == audio_ && part.start == part_.start && part.end == part_.end && player_->duration() > 0) {
        if (from) {
            player_->seek(*from - part.start);
        }
        return;
    }
    audio_ = audio;
    part_ = part;
    const auto take = [this, from](const ShownSound& sound, const QString& hint) {
        waveform_->setOrigin(part_.start);
        waveform_->setSound(sound, hint);
        player_->setClip(sound.samples);
        if (from && sound.samples) {
            player_->seek(*from - part_.start);
        }
        if (std::exchange(playsOnceDecoded_, false)) {
            player_->play();
        }
    };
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

void UtteranceCard::showText(const std::optional<eval::Utterance>& utterance, const std::string& prediction) {
    prediction_ = QString::fromStdString(prediction);
    textRow_->setVisible(utterance.has_value());
    const eval::Utterance shown = utterance.value_or(eval::Utterance());
    const QSignalBlocker notTyped(text_);
    text_->setPlainText(QString::fromStdString(shown.text()));
    text_->moveCursor(QTextCursor::End);
    restore_->setEnabled(shown.text() != prediction);
    showWords(shown.words);
}

void UtteranceCard::showSaved(const QString& problem) {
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

void UtteranceCard::showWords(std::vector<speech::Word> words) {
    for (speech::Word& word : words) {
        word.start -= part_.start;
        word.end -= part_.start;
    }
    waveform_->setWords(std::move(words));
}

bool UtteranceCard::eventFilter(QObject* watched, QEvent* event) {
    const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
    if (key == Qt::Key_Return || key == Qt::Key_Enter) {
        emit accepted(static_cast<QKeyEvent*>(event)->modifiers().testFlag(Qt::ShiftModifier));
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
