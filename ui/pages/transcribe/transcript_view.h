#pragma once

#include <QStackedWidget>
#include <QTableView>

#include "ui/pages/transcribe/utterance_card.h"
#include "ui/pages/transcribe/utterance_table.h"

namespace wavtune {

/// A transcript to read along with: its utterances above, and the chosen one below. Playing goes on from one
/// to the next.
class TranscriptView : public QWidget {
    Q_OBJECT

public:
    /// `heading` goes above the utterances.
    TranscriptView(UtteranceTable& utterances, QLayout* heading);

    /// Shows the recording's start instead of a transcript, so that the user can check the recording.
    void showUntranscribed(const fs::path& audio, double seconds);
    void pause() { card_->pause(); }
    bool isBeingCorrected() const { return card_->isBeingCorrected(); }

private:
    void addShortcuts();
    void showTranscript();
    void showUtterance(int row);
    void playNext();

    UtteranceTable& utterances_;
    QStackedWidget* rowsOrHint_;
    QTableView* table_;
    QLabel* hint_;
    UtteranceCard* card_;
    bool playsNext_ = false;
};

}  // namespace wavtune
