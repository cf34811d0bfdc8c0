#include "ui/pages/review/evaluations/side_dialog.h"

#include <QDialogButtonBox>

#include "ui/widgets/controls.h"

namespace wavtune {
namespace {

std::string typedPath(const QString& typed) {
    return expandHome(toPath(typed.trimmed()));
}

void addFieldRow(QFormLayout& form, const QString& title, QWidget* field,
                 const QList<QWidget*>& buttons = {}) {
    QLabel* label = plainLabel({}, "", title);
    field->setAccessibleName(title);
    auto* row = new QHBoxLayout;
    row->addWidget(field, 1);
    for (QWidget* button : buttons) {
        row->addWidget(button);
    }
    form.addRow(label, row);
}

}  // namespace

SideDialog::SideDialog(const Offer& offer, QWidget* parent)
    : QDialog(parent),
      offer_(offer),
      model_(modelChooser(/*characters=*/48)),
      data_(new QLineEdit),
      device_(new QComboBox),
      start_(namedButton("sideStart", offer.findsBadLabels ? tr("Rank") : tr("Evaluate"), "primary")) {
    setObjectName("sideDialog");
    setWindowTitle(offer.findsBadLabels ? tr("Find bad labels") : tr("Evaluate a model"));
    setAttribute(Qt::WA_DeleteOnClose);
    model_->setObjectName("sideModel");
    model_->lineEdit()->setPlaceholderText(tr("A folder, or a hub name such as facebook/wav2vec2-base-960h"));
    for (const std::string& model : offer.models) {
        model_->addItem(toQString(model));
    }
    data_->setObjectName("sideData");
    device_->setObjectName("sideDevice");
    device_->addItems({tr("GPUs if any has enough memory, else the CPU"), tr("The CPU")});

    auto* form = new QFormLayout(this);
    addFieldRow(*form, tr("Model"), model_,
                {pickButton(tr("Folder…"), tr("Choose a model or a checkpoint"), QFileDialog::Directory,
                            [this](const QStringList& picked) { model_->setEditText(picked.front()); })});
    addDataRows(*form);
    if (offer.findsBadLabels) {
        QLabel* advice = paragraphLabel(
            {}, "muted",
            tr("A model that was trained long on these clips has learnt their mistakes. If it finds "
               "none, choose an early checkpoint."));
        form->insertRow(1, QString(), advice);
    } else {
        addLanguageModelRow(*form);
    }
    addFieldRow(*form, tr("Run on"), device_);
    auto* buttons = new QDialogButtonBox;
    buttons->addButton(tr("Cancel"), QDialogButtonBox::RejectRole);
    buttons->addButton(start_, QDialogButtonBox::AcceptRole);
    form->addRow(buttons);
    start_->setDefault(true);

    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(model_, &QComboBox::editTextChanged, this, &SideDialog::check);
    connect(data_, &QLineEdit::textChanged, this, &SideDialog::check);
    check();
}

launch::SideRequest SideDialog::request() const {
    return {.model = typedPath(model_->currentText()),
            .data = typedPath(data_->text()),
            .split = split_->text().trimmed().toStdString(),
            .staysOnCpu = device_->currentIndex() == 1,
            .takesTrainingData = offer_.takesTrainingData,
            // A language model would bend the prediction towards likely text, and cost time.
            .languageModel = offer_.findsBadLabels ? "none" : typedPath(languageModel_->text()),
            .ranks = offer_.findsBadLabels};
}

void SideDialog::addDataRows(QFormLayout& form) {
    data_->setPlaceholderText(offer_.takesTrainingData ? tr("This run's training data")
                              : offer_.runHasData      ? tr("This run's evaluation data")
                                                       : tr("A manifest or a folder"));
    const auto take = [this](const QStringList& picked) { data_->setText(picked.front()); };
    addFieldRow(form, tr("Data"), data_,
                {pickButton(tr("Manifest…"), tr("Choose a manifest"), QFileDialog::ExistingFile, take),
                 pickButton(tr("Folder…"), tr("Choose a dataset"), QFileDialog::Directory, take)});
    split_ = new QLineEdit;
    split_->setObjectName("sideSplit");
    split_->setPlaceholderText(tr("For a corpus with splits: test, for example"));
    addFieldRow(form, tr("Split"), split_);
}

void SideDialog::addLanguageModelRow(QFormLayout& form) {
    languageModel_ = new QLineEdit;
    languageModel_->setObjectName("sideLanguageModel");
    languageModel_->setPlaceholderText(tr("The model's own, if it has one"));
    addFieldRow(form, tr("Language model"), languageModel_,
                {pickButton(tr("File…"), tr("Choose an ARPA or KenLM file"), QFileDialog::ExistingFile,
                            [this](const QStringList& picked) { languageModel_->setText(picked.front()); })});
}

QPushButton* SideDialog::pickButton(const QString& text, const QString& title, QFileDialog::FileMode mode,
                                    const std::function<void(const QStringList&)>& picked) {
    QPushButton* button = namedButton({}, text);
    button->setAccessibleName(title);
    button->setAutoDefault(false);
    connect(button, &QPushButton::clicked, this, [this, title, mode, picked] {
        auto* dialog = openFileDialog(this, title, mode);
        connect(dialog, &QFileDialog::filesSelected, this, picked);
    });
    return button;
}

void SideDialog::check() {
    const bool hasData = !data_->text().trimmed().isEmpty() || offer_.runHasData;
    start_->setEnabled(hasData && !model_->currentText().trimmed().isEmpty());
}

}  // namespace wavtune
