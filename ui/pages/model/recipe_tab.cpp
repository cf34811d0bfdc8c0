#include "ui/pages/model/recipe_tab.h"

#include "core/launch/hf/recipes.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/option_field.h"

namespace wavtune {
namespace {

/// Removes the dashes from the flags that end a note, because a label would wrap its lines after them.
QString wrappable(const std::string& message) {
    const QString text = QString::fromStdString(message);
    const QStringList parts = text.split(" --");
    const bool isRow = parts.front().endsWith(" mean") || parts.front().endsWith(".py:");
    return isRow ? parts.front() + '\n' + dotted(parts.mid(1)) : text;
}

}  // namespace

RecipeTab::RecipeTab(NewRun& newRun)
    : newRun_(newRun),
      defaults_(paragraphLabel("recipeDefaults", "muted")),
      importTitle_(paragraphLabel("importTitle")),
      importWarnings_(paragraphLabel("importWarnings", "warning")),
      importNotes_(paragraphLabel("importNotes", "muted")) {
    auto* grid = new QGridLayout;
    grid->addWidget(makeRecipeCard(), 0, 0);
    grid->addWidget(makeImportCard(), 0, 1);
    grid->setColumnStretch(0, 1);
    grid->setColumnStretch(1, 1);
    auto* layout = marginlessLayout<QVBoxLayout>(this);
    layout->addWidget(scrollPage(grid, tr("From HF and DeepSpeed")));
    grid->setContentsMargins(0, 10, 0, 0);
    connect(&newRun.draft(), &DraftOptions::changed, this, &RecipeTab::showRecipe);
    connect(&newRun, &NewRun::importChanged, this, &RecipeTab::showImport);
    showRecipe();
    showImport();
}

QWidget* RecipeTab::makeRecipeCard() {
    auto* card = new Card(tr("Take the defaults of an HF script"));
    const auto offer = [&](const std::string& name, const QString& title, const QString& summary) {
        auto* button = new ChoiceButton(QString::fromStdString("recipe_" + name), {}, title, summary);
        connect(button, &QPushButton::clicked, this, [this, name] { newRun_.chooseRecipe(name); });
        card->body()->addWidget(button);
        recipes_[name] = button;
    };
    offer("none", tr("None"), tr("wavtune's own defaults, and the preset."));
    for (const launch::Recipe& recipe : launch::recipes()) {
        offer(std::string(recipe.name), QString::fromUtf8(recipe.script),
              tr(std::string(recipe.summary).c_str()));
    }
    setFocusProxy(recipes_.at("none"));
    card->body()->addSpacing(4);
    card->body()->addWidget(defaults_);
    card->body()->addStretch();
    return card;
}

QWidget* RecipeTab::makeImportCard() {
    auto* card = new Card(tr("Import a file"));
    QLabel* kinds = paragraphLabel(
        {}, "muted",
        tr("A DeepSpeed file is laid over this run's settings. A JSON file of an HF script's flags replaces "
           "them. Either can also be dropped on the window, and undone."));
    QPushButton* choose = namedButton("importHfFile", tr("Choose a file…"));
    connect(choose, &QPushButton::clicked, this, &RecipeTab::importRequested);
    auto* row = new QHBoxLayout;
    row->addWidget(kinds, 1);
    row->addWidget(choose, 0, Qt::AlignTop);
    card->body()->addLayout(row);
    card->body()->addSpacing(6);
    for (QLabel* label : {importTitle_, importWarnings_, importNotes_}) {
        card->body()->addWidget(label);
    }
    card->body()->addStretch();
    return card;
}

void RecipeTab::showRecipe() {
    const config::Options& options = newRun_.options();
    const launch::Recipe* chosen = launch::findRecipe(options.text("recipe"));
    for (const auto& [name, button] : recipes_) {
        button->setChecked(name == (chosen != nullptr ? chosen->name : "none"));
    }
    QStringList kept;
    QStringList changed;
    const Json defaults = chosen != nullptr ? chosen->defaults : Json::object();
    for (const auto& [name, value] : defaults.items()) {
        const QString setting =
            QString::fromStdString(name) + QChar(QChar::Nbsp) + spellingOf(options.value(name));
        (options.value(name) == value ? kept : changed) << setting.trimmed();
    }
    QStringList sentences;
    if (!kept.isEmpty()) {
        sentences << tr("As in the script: %1.").arg(kept.join(", "));
    }
    if (!changed.isEmpty()) {
        sentences << tr("These differ from its defaults: %1.").arg(changed.join(", "));
    }
    defaults_->setText(sentences.join(' '));
}

void RecipeTab::showImport() {
    const ImportReport& report = newRun_.lastImport();
    QStringList warnings;
    QStringList notes;
    for (const Note& note : report.notes) {
        (note.isWarning ? warnings : notes) << wrappable(note.message);
    }
    importTitle_->setText(report.file.empty() ? tr("What a file is taken to mean will be shown here.")
                          : report.notes.empty()
                              ? tr("%1 was taken as it is.").arg(shortPath(report.file))
                              : tr("What %1 was taken to mean:").arg(shortPath(report.file)));
    showIfAny(importWarnings_, warnings.join("\n\n"));
    importNotes_->setText(notes.join("\n\n"));
}

}  // namespace wavtune
