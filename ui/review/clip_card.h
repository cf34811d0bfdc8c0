#pragma once

#include <optional>

#include <QFormLayout>

#include "ui/audio/player.h"
#include "ui/base/widgets.h"
#include "ui/review/prediction_table.h"
#include "ui/review/waveform_view.h"

namespace wavtune {

/// The chosen clip: its transcripts, its waveform and the means to hear it.
class ClipCard : public Card {
    Q_OBJECT

public:
    ClipCard();

    /// If only the prediction is new, the sound plays on. A relative audio path starts at `runFolder`.
    void showClip(const ScoredClip& clip, const fs::path& runFolder);
    void clear();
    const std::optional<ScoredClip>& clip() const { return clip_; }
    void togglePlaying();

protected:
    void hideEvent(QHideEvent* event) override;

private:
    QWidget* makeTranscripts();
    void setSamples(const SharedSamples& samples, const QString& hint = {});
    void showPlayer();

    std::optional<ScoredClip> clip_;
    Player* player_;
    QPushButton* play_;
    QLabel* time_;
    QLabel* name_;
    QLabel* soundProblem_;
    WaveformView* waveform_;
    QFormLayout* transcripts_;
    QLabel* reference_;
    QLabel* prediction_;
    QLabel* before_;
    BackgroundJob decoding_;
};

}  // namespace wavtune
