#pragma once

#include <QPushButton>

#include "ui/pages/review/score_keeper.h"
#include "ui/state/open_run.h"

namespace wavtune {

/// The ways to find bad labels, and to train again once they are corrected.
class LabelsButton : public QPushButton {
    Q_OBJECT

public:
    LabelsButton(OpenRun& openRun, const ScoreKeeper& keeper);

    /// A second button for training again, shown beside the scores. It is hidden until that is possible.
    QPushButton* trainButton() const { return train_; }

signals:
    void shownClipsAsked();
    void datasetAsked(bool isTrainingData);
    /// Emitted before the corrections are read, so that what is being typed can be saved.
    void aboutToTrain();
    void reported(const QString& message, bool isProblem);

private:
    void showCount();
    void trainAgain();

    OpenRun& openRun_;
    const ScoreKeeper& keeper_;
    QAction* rankTraining_;
    QAction* trainAction_;
    QPushButton* train_;
    BackgroundJob preparing_;
};

}  // namespace wavtune
