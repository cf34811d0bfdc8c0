#pragma once

#include <optional>

#include "core/run/predictions.h"
#include "ui/review/clip/alignment_view.h"
#include "ui/review/clip/transport_bar.h"
#include "ui/review/clip/waveform_view.h"

namespace wavtune {

/// The chosen clip: its sound, its transcripts aligned, and the means to hear it.
class ClipCard : public Card {
    Q_OBJECT

public:
    ClipCard();

    /// If only the prediction is new, the sound plays on. A relative audio path starts at `runFolder`.
    void showClip(const Prediction& clip, bool hasReference, const fs::path& runFolder);
    /// What the model made of the clip before it was trained, if that is known.
    void showEarlier(const std::optional<std::string>& predictedText);
    void clear();
    const std::optional<Prediction>& clip() const { return clip_; }

    /// As soon as the clip is decoded.
    void playFromStart();
    TransportBar& transport() const { return *transport_; }
    /// The views that have no use of their own for Space.
    QList<QWidget*> views() const { return {waveform_, alignment_}; }

protected:
    void hideEvent(QHideEvent* event) override;

private:
    void align(bool hasReference);
    void setSound(const ShownSound& sound, const QString& hint = {});
    void playColumn(size_t column);
    void followPlayer();

    std::optional<Prediction> clip_;
    bool playsOnceDecoded_ = false;
    std::optional<size_t> heardColumn_;  ///< while it is played on its own
    Player* player_;
    TransportBar* transport_;
    WaveformView* waveform_;
    AlignmentView* alignment_;
    QWidget* beforeRow_;
    QLabel* before_;
    /// Its own, so that a clip does not wait for a large evaluation that is being read.
    QThreadPool threads_;
    BackgroundJob decoding_{&threads_};
    BackgroundJob aligning_{&threads_};
};

}  // namespace wavtune
