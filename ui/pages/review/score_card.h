#pragma once

#include <optional>

#include <QCheckBox>
#include <QLineEdit>
#include <QTextEdit>

#include "ui/pages/review/score_keeper.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// Where the user scores a clip: a verdict, a corrected transcript and a note.
class ScoreCard : public Card {
    Q_OBJECT

public:
    explicit ScoreCard(ScoreKeeper& keeper);

    /// Saves what was typed for the previous clip first.
    void showClip(const std::optional<train::Prediction>& clip);
    /// Giving the clip's current verdict again removes it.
    void give(eval::Verdict verdict);
    void editCorrection();
    void editNote();
    void usePrediction();
    void undo();
    void redo();
    void saveTyping();

signals:
    /// A score was changed here.
    void scored();
    /// The person is done with the text fields.
    void focusReleased();
    void nextClipRequested();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QLayout* makeVerdictButtons();
    void set(eval::ScoreEdit::Field field, const std::string& value);
    void showScore();
    void showStatus(const eval::Score& score);

    ScoreKeeper& keeper_;
    std::optional<train::Prediction> clip_;
    std::array<QPushButton*, eval::kVerdicts.size()> verdicts_{};
    QPushButton* undo_;
    QCheckBox* goesOn_;
    QLabel* correctionTitle_;
    QTextEdit* correction_;
    QPushButton* usePrediction_;
    QLineEdit* note_;
    QLabel* status_;
    bool goesOnAfterCorrection_ = false;
    QTimer typingPause_;
};

}  // namespace wavtune
