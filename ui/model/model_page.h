#pragma once

#include <QTabWidget>

#include "ui/base/choice_button.h"
#include "ui/draft/option_field.h"
#include "ui/draft/run_setup.h"

namespace wavtune {

/// The model, a preset and the run folder; and on a second tab, every option.
class ModelPage : public QTabWidget {
    Q_OBJECT

public:
    explicit ModelPage(RunSetup& setup);

    void showAllOptions();

private:
    QWidget* makePresetCard();
    void refresh();

    RunSetup& setup_;
    std::vector<ChoiceButton*> presets_;
    QLabel* settings_;
    OptionField* folder_;
};

}  // namespace wavtune
