#pragma once

#include <QTabWidget>

#include "ui/pages/model/recipe_tab.h"
#include "ui/state/new_run.h"
#include "ui/widgets/choice_button.h"
#include "ui/widgets/option_field.h"

namespace wavtune {

/// Chooses the model, a preset and the run folder. Further tabs hold HF's recipes and all options.
class ModelPage : public QTabWidget {
    Q_OBJECT

public:
    explicit ModelPage(NewRun& newRun);

    void showAllOptions();
    void showRecipes();

signals:
    void importRequested();

private:
    QWidget* makePresetCard();
    void refresh();

    NewRun& newRun_;
    std::vector<ChoiceButton*> presets_;
    QLabel* settings_;
    OptionField* folder_;
    RecipeTab* recipes_;
};

}  // namespace wavtune
