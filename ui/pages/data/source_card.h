#pragma once

#include <QComboBox>
#include <QSpinBox>

#include "ui/state/new_run.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// Where the training and the evaluation clips come from.
class SourceCard : public Card {
    Q_OBJECT

public:
    explicit SourceCard(NewRun& newRun);

private:
    QHBoxLayout* makeTrainingRow();
    QHBoxLayout* makeEvaluationRow();
    QComboBox* makeChooser(const char* option, const QString& accessibleName);
    QHBoxLayout* makeUnlabeledRow();
    QHBoxLayout* makeTierRow();
    void chooseOnHub();
    void addDataset(bool asFolder);
    void listTiers();
    fs::path askForPath(const QString& title, bool asFolder, bool isTraining = false);
    void choose(launch::DataRole role, bool asFolder);
    void refresh();
    void offer(QComboBox* chooser, const char* option, const std::vector<std::string>& names);
    QString describeEvaluation() const;

    NewRun& newRun_;
    QLabel* trainPath_;
    QLabel* evalPath_;
    QLabel* unlabeledPath_;
    QComboBox* trainSplit_;
    QComboBox* evalSplit_;
    QComboBox* task_;
    QLabel* tierTitle_;
    QLabel* tierHint_;
    QComboBox* tier_;
    QSpinBox* holdout_;
    QPushButton* onHost_;
    QPushButton* trainFolder_;
    QPushButton* evalChoice_;
    QAction* clearEval_ = nullptr;
    QList<QAction*> adding_;
};

}  // namespace wavtune
