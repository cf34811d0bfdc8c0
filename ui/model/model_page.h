#pragma once

#include <QTabWidget>

#include "ui/base/choice_button.h"
#include "ui/draft/option_field.h"
#include "ui/draft/run_setup.h"
#include "ui/model/recipe_tab.h"

namespace wavtune {

/// The model, a preset and the run folder; and on further tabs, what comes from HF, and every option.
class ModelPage : public QTabWidget {
    Q_OBJECT

public:
    explicit ModelPage(RunSetup& setup);

    void showAllOptions();
    void showRecipes();

signals:
    void importRequested();

private:
    QWidget* makePresetCard();
    void refresh();

    RunSetup& setup_;
    std::vector<ChoiceButton*> presets_;
    QLabel* settings_;
    OptionField* folder_;
    RecipeTab* recipes_;
};

}  // namespace wavtune
