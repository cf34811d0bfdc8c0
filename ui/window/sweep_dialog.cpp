#include "ui/window/sweep_dialog.h"

#include <QDialogButtonBox>

#include "core/launch/queue/sweep.h"
#include "ui/widgets/option_field.h"

namespace wavtune {

SweepDialog::SweepDialog(config::Options draft, QWidget* parent)
    : QDialog(parent),
      draft_(std::move(draft)),
      outcome_(paragraphLabel("sweepOutcome")),
      start_(namedButton("startSweep", tr("Start"), "primary")) {
    constexpr int kRows = 3;
    setWindowTitle(tr("Try several"));
    setAttribute(Qt::WA_DeleteOnClose);
    setMinimumWidth(84 * fontMetrics().horizontalAdvance('0'));
    auto* grid = new QGridLayout;
    grid->setColumnStretch(1, 1);
    for (int row = 0; row < kRows; ++row) {
        addRow(*grid);
    }
    outcome_->setMinimumHeight(2 * fontMetrics().lineSpacing());
    auto* buttons = new QDialogButtonBox;
    buttons->addButton(tr("Cancel"), QDialogButtonBox::RejectRole);
    buttons->addButton(start_, QDialogButtonBox::AcceptRole);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(paragraphLabel({}, "muted",
                                     tr("Each combination becomes a run in the queue, on as few devices as "
                                        "it needs. All are scored on the same clips, "
                                        "and those that fall clearly behind are stopped.")));
    layout->addLayout(grid);
    layout->addWidget(outcome_);
    layout->addWidget(buttons);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    rows_.front().first->setCurrentIndex(1);
}

void SweepDialog::addRow(QGridLayout& grid) {
    const auto row = static_cast<int>(rows_.size());
    auto* option = new QComboBox;
    auto* values = new QLineEdit;
    setNames(option, QString("sweptOption%1").arg(row), tr("Setting to vary"));
    setNames(values, QString("sweptValues%1").arg(row), tr("Its values"));
    values->setPlaceholderText(tr("Values, with commas between"));
    values->setEnabled(false);
    for (const auto& [title, name] : {std::pair(tr("Nothing"), ""),
                                      {tr("Learning rate"), "learning_rate"},
                                      {tr("Starting model"), "model_name_or_path"},
                                      {tr("Length of training"), "max_steps"},
                                      {tr("Random seed"), "seed"}}) {
        option->addItem(title, name);
    }
    for (const config::OptionSpec& spec : config::optionTable()) {
        const bool isTuned = spec.group == config::OptionGroup::Training ||
                             spec.group == config::OptionGroup::Regularisation ||
                             spec.group == config::OptionGroup::Model;
        const QString name = QString::fromUtf8(spec.name);
        if (isTuned &&
            (spec.type == config::OptionType::Number || spec.type == config::OptionType::Integer) &&
            option->findData(name) < 0) {
            option->addItem(name, name);
        }
    }
    grid.addWidget(option, row, 0);
    grid.addWidget(values, row, 1);
    rows_.emplace_back(option, values);
    connect(values, &QLineEdit::textChanged, this, &SweepDialog::check);
    connect(option, &QComboBox::currentIndexChanged, this, [this, option, values](int index) {
        values->setEnabled(index > 0);
        values->setText(index > 0 ? suggestedValues(option->currentData().toString().toStdString())
                                  : QString());
        check();
    });
}

QString SweepDialog::suggestedValues(const std::string& option) const {
    if (option == "learning_rate") {
        const double rate = draft_.number(option);
        return QString::fromStdString(fmt::format("{:.2g}, {:.2g}, {:.2g}", rate / 3, rate, rate * 3));
    }
    return draft_.has(option) ? spellingOf(draft_.value(option)) + ", " : QString();
}

std::vector<std::string> SweepDialog::entries() const {
    std::vector<std::string> all;
    for (const auto& [option, values] : rows_) {
        if (option->currentIndex() > 0) {
            all.push_back((option->currentData().toString() + '=' + values->text()).toStdString());
        }
    }
    return all;
}

void SweepDialog::check() {
    size_t trials = 0;
    QString fault = tr("Choose a setting to vary.");
    try {
        trials = entries().empty() ? 0 : launch::combinationsOf(entries()).size();
    } catch (const InputError& error) {
        fault = withControlsNamed(QString(error.what()).remove("--vary "));
    }
    outcome_->setText(trials > 0 ? tr("Trials: %1. The Runs page shows and ranks them.").arg(trials) : fault);
    setLook(outcome_, trials > 0 ? "" : "warning");
    start_->setEnabled(trials > 0);
}

}  // namespace wavtune
