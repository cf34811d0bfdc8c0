#include "ui/pages/model/settings_card.h"

#include <QGridLayout>

#include "ui/state/target_view.h"

namespace wavtune {

SettingsCard::SettingsCard(NewRun& newRun)
    : newRun_(newRun), grid_(new QGridLayout), length_(new Steady<QSpinBox>) {
    length_->setRange(0, INT_MAX);
    length_->setSingleStep(100);
    length_->setSuffix(tr(" updates"));
    length_->setSpecialValueText(tr("By epochs"));
    length_->setGroupSeparatorShown(true);
    length_->setKeyboardTracking(false);
    connect(length_, &QSpinBox::valueChanged, this,
            [this](int updates) { newRun_.draft().set("max_steps", updates > 0 ? Json(updates) : Json()); });
    addControl(tr("Length of training"), length_, "plain_max_steps");
    addChooser(tr("Precision"), "precision",
               {{tr("The fastest"), "auto"},
                {tr("Full (fp32)"), "fp32"},
                {tr("Half (bf16)"), "bf16"},
                {tr("Half (fp16)"), "fp16"}});
    addChooser(tr("Letter case"), "text_case",
               {{tr("As most of my text"), "auto"},
                {tr("lower case"), "lower"},
                {tr("UPPER CASE"), "upper"},
                {tr("Mixed, as written"), "keep"}});
    addChooser(
        tr("Punctuation"), "keep_punctuation",
        {{tr("As the model has it"), nullptr}, {tr("Leave it out"), false}, {tr("Learn to write it"), true}});
    grid_->setVerticalSpacing(3);
    grid_->setHorizontalSpacing(12);
    body()->addLayout(grid_);
    connect(&newRun.draft(), &DraftOptions::changed, this, &SettingsCard::refresh);
    refresh();
}

void SettingsCard::addControl(const QString& title, QWidget* control, const QString& objectName) {
    const int place = grid_->count() / 2;
    const int row = 2 * (place / 2);
    setNames(control, objectName, title);
    grid_->addWidget(headingLabel(title, 1), row, place % 2);
    grid_->addWidget(control, row + 1, place % 2);
    grid_->setColumnStretch(place % 2, 1);
}

void SettingsCard::addChooser(const QString& title, const char* option,
                              const std::vector<std::pair<QString, Json>>& items) {
    Chooser chooser{new Steady<QComboBox>, option};
    for (const auto& [text, value] : items) {
        chooser.box->addItem(text);
        chooser.values.push_back(value);
    }
    chooser.box->setToolTip(
        plainToolTip(withControlsNamed(QString::fromUtf8(config::requireOption(option).help))));
    connect(chooser.box, &QComboBox::activated, this,
            [this, chooser](int row) { newRun_.draft().set(chooser.option, chooser.values.at(row)); });
    addControl(title, chooser.box, QString("plain_") + option);
    choosers_.push_back(std::move(chooser));
}

void SettingsCard::refresh() {
    const config::Options& options = newRun_.options();
    if (const auto updates = static_cast<int>(std::clamp<int64_t>(options.integer("max_steps"), 0, INT_MAX));
        updates != length_->value()) {
        const QSignalBlocker quiet(length_);
        length_->setValue(updates);
    }
    for (const auto& [box, option, values] : choosers_) {
        box->setCurrentIndex(
            static_cast<int>(std::ranges::find(values, options.value(option)) - values.begin()));
        box->setEnabled(viewOf(config::taskOf(options).target).hasWords ||
                        !config::requireOption(option).hasTag(config::kTextRules));
    }
}

}  // namespace wavtune
