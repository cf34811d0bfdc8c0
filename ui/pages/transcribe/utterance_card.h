#pragma once

#include <QTextEdit>

#include "core/eval/transcript/timed_transcript.h"
#include "ui/widgets/transport_bar.h"
#include "ui/widgets/waveform_view.h"

namespace wavtune {

/// One part of a long recording: its sound, its words on the waveform, and its text to correct. Only that
/// part is ever decoded.
class UtteranceCard : public Card {
    Q_OBJECT

public:
    UtteranceCard();

    void showSound(const std::string& audio, eval::TimeSpan part, bool plays);
    /// `hypothesis` is the model's output. Without one, there is nothing to correct.
    void showText(const std::optional<eval::Utterance>& hypothesis, const QString& text);
    void showSaving(const QString& problem);

    bool isPlaying() const { return player_->isPlaying() || playsOnceDecoded_; }
    bool isBeingCorrected() const { return text_->hasFocus(); }
    void togglePlaying() { transport_->togglePlaying(); }
    void pause();
    void beginCorrecting();

signals:
    void corrected(const QString& text);
    void playedThrough();
    /// Enter was pressed in the text.
    void accepted();
    /// Escape was pressed in the text.
    void left();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void showWords();

    Player* player_;
    TransportBar* transport_;
    WaveformView* waveform_;
    QWidget* textRow_;
    QTextEdit* text_;
    QPushButton* restore_;
    QLabel* saving_;
    double partStart_ = 0;
    std::optional<eval::Utterance> hypothesis_;
    bool playsOnceDecoded_ = false;
    BackgroundJob decoding_;
};

}  // namespace wavtune
