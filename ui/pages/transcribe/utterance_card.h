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

    /// The same part goes on playing. `from` is where the playhead starts, in the recording's seconds.
    void showSound(const std::string& audio, eval::TimeSpan part, bool plays,
                   std::optional<double> from = {});

    /// Without an utterance there is nothing to correct. `prediction` is what the model wrote there.
    void showText(const std::optional<eval::Utterance>& utterance, const std::string& prediction);
    void showWords(std::vector<speech::Word> words);

    /// In the recording's seconds.
    double playhead() const { return part_.start + player_->position(); }
    void movePlayhead(double seconds) { player_->seek(player_->position() + seconds); }

    void showSaving() { saving_->setText(tr("Saving…")); }
    void showSaved(const QString& problem);

    bool isPlaying() const { return player_->isPlaying() || playsOnceDecoded_; }
    bool isBeingCorrected() const { return text_->hasFocus(); }
    void togglePlaying() { transport_->togglePlaying(); }
    void pause();
    void beginCorrecting();

signals:
    void corrected(const QString& text);
    void playedThrough();
    void playheadMoved();
    /// Enter was pressed in the text; with Shift, to mark the line as checked.
    void accepted(bool checks);
    /// Escape was pressed in the text.
    void left();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    Player* player_;
    TransportBar* transport_;
    WaveformView* waveform_;
    QWidget* textRow_;
    QTextEdit* text_;
    QPushButton* restore_;
    QLabel* saving_;
    std::string audio_;
    eval::TimeSpan part_;
    QString prediction_;
    bool playsOnceDecoded_ = false;
    BackgroundJob decoding_;
};

}  // namespace wavtune
