#pragma once

#include <QComboBox>
#include <QSpinBox>

#include "ui/base/widgets.h"
#include "ui/draft/run_setup.h"

namespace wavtune {

/// Where the training and the evaluation clips come from.
class SourceCard : public Card {
    Q_OBJECT

public:
    explicit SourceCard(RunSetup& setup);

private:
    QHBoxLayout* makeTrainingRow();
    QHBoxLayout* makeEvaluationRow();
    QComboBox* makeSplitChooser(const char* option, const QString& accessibleName);
    void choose(DataRole role, bool asFolder);
    void refresh();
    void listSplits(QComboBox* chooser, const char* option);
    QString describeEvaluation() const;

    RunSetup& setup_;
    QLabel* trainPath_;
    QLabel* evalPath_;
    QComboBox* trainSplit_;
    QComboBox* evalSplit_;
    QSpinBox* holdout_;
    QPushButton* trainFolder_;
    QPushButton* evalChoice_;
    QAction* clearEval_ = nullptr;
};

}  // namespace wavtune
