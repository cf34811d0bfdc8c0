#pragma once

#include <QMenu>
#include <QStackedWidget>
#include <QTableView>

#include "ui/pages/transcribe/replace_bar.h"
#include "ui/pages/transcribe/timeline_view.h"
#include "ui/pages/transcribe/utterance_card.h"

namespace wavtune {

/// A transcript to read along with and to edit: its utterances and its timeline above, and the chosen one
/// below. Playing goes on from one to the next.
class TranscriptView : public QWidget {
    Q_OBJECT

public:
    /// `heading` goes above the utterances, and gets the Edit button.
    TranscriptView(UtteranceTable& utterances, QBoxLayout* heading);

    /// Chooses the line at that time of the recording with that id, as soon as it is open.
    void goTo(const std::string& id, double seconds);

    /// `goOn` may choose the line after a finished one; it returns false if it does not.
    void setGuide(std::function<bool()> goOn) { guide_ = std::move(goOn); }

    void pause() { card_->pause(); }
    bool isBeingCorrected() const { return card_->isBeingCorrected(); }

private:
    int row() const { return table_->currentIndex().row(); }
    const eval::Utterance& line() const { return utterances_.utterances().at(row()); }

    void connectCard();
    void addShortcuts();
    QMenu* makeEditMenu();
    void showTranscript();
    void choose(int row, std::optional<double> playhead = {});
    void showUtterance(std::optional<double> playhead);
    void playNext();
    void goOn();

    void setChecked(bool isChecked);
    void split();
    void join();
    void insertLine();
    void moveBoundary(int row, bool isStart, double seconds);
    void nameSpeaker();

    UtteranceTable& utterances_;
    QStackedWidget* rowsOrHint_;
    QTableView* table_;
    QLabel* hint_;
    ReplaceBar* replaceBar_;
    TimelineView* timeline_;
    UtteranceCard* card_;
    std::function<bool()> guide_;
    /// The recording's id and the time in it to return to when a transcript opens.
    std::pair<std::string, double> place_;
    QString lastSpeaker_;
    bool playsNext_ = false;
    bool isChoosing_ = false;
    // The focus returns to where it was when the next transcript opens.
    bool takesFocus_ = true;
    bool wasCorrecting_ = false;
};

}  // namespace wavtune
