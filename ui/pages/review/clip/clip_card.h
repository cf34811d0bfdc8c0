#pragma once

#include <optional>

#include "core/eval/review/alignment.h"
#include "ui/pages/review/clip/alignment_view.h"
#include "ui/pages/review/clip/history_row.h"
#include "ui/pages/review/clip/label_bars.h"
#include "ui/widgets/transport_bar.h"
#include "ui/widgets/waveform_view.h"

namespace wavtune {

/// The chosen clip: its waveform, its aligned transcripts or its labels, and the playback controls.
class ClipCard : public Card {
    Q_OBJECT

public:
    ClipCard();

    /// If only the prediction is new, the sound plays on. A relative audio path starts at `runFolder`. The
    /// words of `spots` are marked.
    void showClip(SharedClips set, int clip, const fs::path& runFolder, std::vector<eval::Spot> spots);
    /// A transcript to show below the prediction, in place of the history's or the greedy one.
    void setBaseline(std::optional<RivalText> baseline);
    void clear();

    /// Plays the clip as soon as it is decoded.
    void playFromStart();
    /// Likewise plays the first marked word, if there is one.
    void playMarkedWord();
    void toggleLetters() { letters_->click(); }
    TransportBar& transport() const { return *transport_; }
    HistoryRow& history() const { return *history_; }
    /// The views in which Space can play the clip, because they do not handle that key.
    QList<QWidget*> views() const { return {waveform_, alignment_}; }

protected:
    void hideEvent(QHideEvent* event) override;

private:
    enum class Wish { Nothing, WholeClip, MarkedWord };

    std::optional<RivalText> rival() const;
    void align();
    void showAlignment(std::vector<eval::AlignedWord> columns, const QString& rivalTitle);
    void setInside(std::shared_ptr<const eval::ClipInside> inside, const QString& whyNone);
    void setSound(const ShownSound& sound, const QString& hint = {});
    void grantWish();
    void playColumn(size_t column);
    void followPlayer();

    SharedClips set_;
    std::optional<train::Prediction> clip_;
    std::vector<eval::Spot> spots_;
    std::optional<RivalText> baseline_;
    std::shared_ptr<const eval::ClipInside> inside_;
    Wish wish_ = Wish::Nothing;
    bool isAligning_ = false;
    bool isLookingInside_ = false;
    std::optional<size_t> playedColumn_;  ///< the word that is being played alone
    Player* player_;
    TransportBar* transport_;
    QCheckBox* letters_;
    WaveformView* waveform_;
    AlignmentView* alignment_;
    LabelBars* labels_;
    HistoryRow* history_;
    /// A separate pool, so that a clip does not wait for a large evaluation that is being read.
    QThreadPool threads_;
    BackgroundJob decoding_{&threads_};
    BackgroundJob aligning_{&threads_};
    BackgroundJob lookingInside_{&threads_};
};

}  // namespace wavtune
