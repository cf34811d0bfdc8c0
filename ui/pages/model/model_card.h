#pragma once

#include <QLineEdit>

#include "ui/state/new_run.h"
#include "ui/widgets/choice_button.h"
#include "ui/widgets/controls.h"

namespace wavtune {

/// Chooses the starting model, says what is known of it, and downloads it.
class ModelCard : public Card {
    Q_OBJECT

public:
    explicit ModelCard(NewRun& newRun);

private:
    QHBoxLayout* makeOtherRow();
    void refresh();
    QString describeModel() const;

    NewRun& newRun_;
    std::vector<ChoiceButton*> listed_;
    QLineEdit* other_;
    QLabel* status_;
    QPushButton* download_;
};

}  // namespace wavtune
