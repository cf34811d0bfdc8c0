#pragma once

#include <QLabel>
#include <QVBoxLayout>

#include "ui/state/new_run.h"
#include "ui/widgets/choice_button.h"

namespace wavtune {

/// For people who come from HF's scripts: a script's defaults, and what an imported file was taken to mean.
class RecipeTab : public QWidget {
    Q_OBJECT

public:
    explicit RecipeTab(NewRun& newRun);

signals:
    void importRequested();

private:
    QWidget* makeRecipeCard();
    QWidget* makeImportCard();
    void showRecipe();
    void showImport();

    NewRun& newRun_;
    std::map<std::string, ChoiceButton*> recipes_;
    QLabel* defaults_;
    QLabel* importTitle_;
    QLabel* importWarnings_;
    QLabel* importNotes_;
};

}  // namespace wavtune
