#pragma once

#include <QTabWidget>

#include "ui/base/choice_button.h"
#include "ui/draft/option_field.h"
#include "ui/draft/run_setup.h"
#include "ui/model/recipe_tab.h"

namespace wavtune {

/// Chooses the model, a preset and the run folder. Further tabs hold HF's recipes and all options.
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
