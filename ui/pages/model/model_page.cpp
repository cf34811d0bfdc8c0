#include "ui/pages/model/model_page.h"

#include <QTabBar>

#include "ui/pages/model/model_card.h"
#include "ui/pages/model/option_form.h"
#include "ui/pages/model/settings_card.h"
#include "ui/widgets/controls.h"

namespace wavtune {

ModelPage::ModelPage(NewRun& newRun)
    : newRun_(newRun),
      settings_(paragraphLabel("presetSettings", "muted")),
      folder_(new OptionField(newRun.draft(), config::requireOption("output_dir"), "outputFolder")),
      recipes_(new RecipeTab(newRun)) {
    setObjectName("modelPage");
    auto* output = new Card(tr("Run folder"));
    folder_->setToolTip(
        tr("It gets the trained model, the checkpoints and the scores. It must be new or empty."));
    output->body()->addWidget(folder_);

    auto* settings = new QVBoxLayout;
    settings->addWidget(makePresetCard(), 1);
    settings->addWidget(new SettingsCard(newRun));
    settings->addWidget(output);
    auto* grid = new QGridLayout;
    grid->addWidget(new ModelCard(newRun), 0, 0);
    grid->addLayout(settings, 0, 1);
    grid->setColumnStretch(0, 1);
    grid->setColumnStretch(1, 1);
    grid->setRowStretch(1, 1);

    QScrollArea* basics = scrollPage(grid, tr("Model and preset"));
    grid->setContentsMargins(0, 10, 0, 0);
    addTab(basics, tr("Model and preset"));
    addTab(recipes_, tr("From HF and DeepSpeed"));
    addTab(new OptionForm(newRun.draft()), tr("All options"));
    tabBar()->setAccessibleName(tr("Level of detail"));
    connect(recipes_, &RecipeTab::importRequested, this, &ModelPage::importRequested);
    connect(&newRun, &NewRun::changed, this, &ModelPage::refresh);
    refresh();
}

void ModelPage::showAllOptions() {
    setCurrentIndex(count() - 1);
    currentWidget()->setFocus();
}

void ModelPage::showRecipes() {
    setCurrentWidget(recipes_);
    recipes_->setFocus();
}

QWidget* ModelPage::makePresetCard() {
    auto* card = new Card(tr("Preset"));
    for (const config::Preset& preset : config::startingPoints().presets) {
        auto* button = new ChoiceButton(QString::fromStdString("preset_" + preset.name), {},
                                        tr(preset.title.c_str()), tr(preset.summary.c_str()));
        connect(button, &QPushButton::clicked, this, [this, &preset] { newRun_.choosePreset(preset); });
        card->body()->addWidget(button);
        presets_.push_back(button);
    }
    card->body()->addSpacing(4);
    card->body()->addWidget(settings_);
    card->body()->addStretch();
    return card;
}

void ModelPage::refresh() {
    const config::Options& options = newRun_.options();
    const config::Preset* chosen = config::startingPoints().presetOf(options);
    for (size_t i = 0; i < presets_.size(); ++i) {
        const config::Preset& preset = config::startingPoints().presets[i];
        presets_[i]->setChecked(&preset == chosen);
        presets_[i]->setVisible(&preset == chosen || preset.suits(options.text("task")));
        const QString updates = tr("%L1 updates").arg(preset.options.value("max_steps", 0));
        if (&preset == newRun_.advisedPreset()) {
            presets_[i]->setRemark(
                dotted(
                    {preset.task.empty() || !preset.model.empty() ? tr("suits a CPU") : tr("suits your data"),
                     updates}),
                "accent");
        } else {
            presets_[i]->setRemark(updates);
        }
    }
    QStringList sentences;
    if (chosen == nullptr) {
        sentences << tr("Your own settings.");
    }
    if (const std::optional<commands::UpdateSize> size = newRun_.updateSize()) {
        sentences << tr("%L1 updates go through the data %L2 times.")
                         .arg(size->updates)
                         .arg(size->epochs, 0, 'f', size->epochs < 10 ? 1 : 0);
    }
    sentences << tr("The learning rate peaks at %1.").arg(spellingOf(options.value("learning_rate")));
    settings_->setText(sentences.join(' '));
    folder_->setPlaceholder(tr("%1-(date)-(time)").arg(shortPath(newRun_.automaticFolderStem())));
}

}  // namespace wavtune
