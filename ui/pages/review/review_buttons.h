#pragma once

#include <functional>

#include <QPushButton>

#include "core/eval/analysis/evaluation.h"
#include "ui/pages/review/score_keeper.h"
#include "ui/pages/review/table_card.h"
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
    /// The model may have been scored again.
    void dialogClosed();

private:
    void showCount();
    void trainAgain();

    OpenRun& openRun_;
    const ScoreKeeper& keeper_;
    QAction* rankTraining_;
    QAction* trainAction_;
    QPushButton* train_;
};

/// Writes what the table lists as CSV, or its whole evaluation as a corrected manifest or a report.
class ExportButton : public QPushButton {
    Q_OBJECT

public:
    ExportButton(const TableCard& table, const ScoreKeeper& keeper);

    /// `home` is the open run's folder, and `evaluated` holds the listed predictions. An export never
    /// overwrites the records or the data of either.
    void setFolders(fs::path home, eval::EvaluationFiles evaluated);

signals:
    void reported(const QString& message, bool isProblem);

private:
    /// Writes the file on another thread, and says what it did.
    using Writer = std::function<QString(const fs::path& file)>;

    void exportCsv();
    void exportManifest();
    void exportReport();
    void askWhere(const QString& title, const QString& fileName, const QString& filter, const Writer& writer);

    const TableCard& table_;
    const ScoreKeeper& keeper_;
    fs::path home_;
    eval::EvaluationFiles evaluated_;
    BackgroundJob writing_;
};

}  // namespace wavtune
