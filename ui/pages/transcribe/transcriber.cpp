#include "ui/pages/transcribe/transcriber.h"

#include <QLineEdit>

#include "ui/state/run_format.h"

namespace wavtune {

Transcriber::Transcriber(ArchiveWatch& archive)
    : archive_(archive),
      model_(modelChooser(/*characters=*/12)),
      inInt8_(new QCheckBox(tr("Fast on CPU"))),
      start_(namedButton("startTranscribing", {})) {
    QLabel* title = plainLabel({}, "muted", tr("Model"));
    setNames(model_, "transcribingModel", title->text());
    model_->lineEdit()->setPlaceholderText(tr("A run, a folder, or a hub name"));
    model_->setToolTip(
        tr("One of your runs, a model folder, or a hub name such as facebook/wav2vec2-base-960h"));
    QPushButton* folder = namedButton("transcribingModelFolder", tr("Folder…"));
    folder->setAccessibleName(tr("Choose a model or a checkpoint"));
    setNames(inInt8_, "transcribeInInt8", inInt8_->text());
    inInt8_->setToolTip(
        tr("Computes in int8 on the CPU: over twice as fast there, with about as many errors"));
    start_->setMinimumWidth(fontMetrics().horizontalAdvance(tr("Transcribe all")) + 48);

    auto* row = marginlessLayout<QHBoxLayout>(this);
    row->addWidget(title);
    row->addWidget(model_, 1);
    row->addWidget(folder);
    row->addWidget(inInt8_);
    row->addWidget(start_);

    const auto noteChoice = [this] { isChosenByHand_ = true; };
    connect(model_->lineEdit(), &QLineEdit::textEdited, this, noteChoice);
    connect(model_, &QComboBox::activated, this, noteChoice);
    connect(model_, &QComboBox::editTextChanged, this, &Transcriber::showState);
    connect(model_->lineEdit(), &QLineEdit::returnPressed, this, [this] { transcribeAll(/*queues=*/false); });
    connect(folder, &QPushButton::clicked, this, &Transcriber::chooseFolder);
    connect(start_, &QPushButton::clicked, this,
            [this] { archive_.isTranscribing() ? archive_.stop() : transcribeAll(/*queues=*/false); });
    connect(&archive, &ArchiveWatch::changed, this, &Transcriber::showState);
    showState();
}

void Transcriber::offerModels(const std::vector<train::RunSummary>& runs,
                              const std::vector<std::string>& others) {
    const QString before = model_->currentText();
    model_->clear();
    const auto offer = [this](const QString& title, const QString& model) {
        if (model_->findData(model) < 0) {
            // The text stands for the model, so no two may have the same.
            model_->addItem(model_->findText(title) < 0 ? title : dotted({title, model}), model);
            model_->setItemData(model_->count() - 1, plainToolTip(model), Qt::ToolTipRole);
        }
    };
    for (const train::RunSummary& run : runs) {
        offer(runTitle(run), toQString(run.models.front()));
    }
    for (const std::string& model : others) {
        offer(shortPath(model), toQString(model));
    }
    if (isChosenByHand_ || model_->count() == 0) {
        model_->setEditText(before);
    }
}

std::string Transcriber::model() const {
    const int offered = model_->findText(model_->currentText());
    return offered >= 0 ? toPath(model_->itemData(offered).toString())
                        : fs::path(expandHome(toPath(model_->currentText().trimmed())));
}

std::vector<eval::Recording> Transcriber::presentRecordings() const {
    std::vector<eval::Recording> recordings;
    for (const eval::RecordingStatus& status : archive_.recordings()) {
        if (!status.isMissing) {
            recordings.push_back(status.recording);
        }
    }
    std::stable_partition(recordings.begin(), recordings.end(),
                          [this](const eval::Recording& one) { return one.id == shownId_; });
    return recordings;
}

bool Transcriber::canStart() const {
    return !archive_.isTranscribing() && !model().empty() &&
           std::ranges::count(archive_.recordings(), false, &eval::RecordingStatus::isMissing) > 0;
}

void Transcriber::transcribeAll(bool queues) {
    if (canStart()) {
        archive_.transcribe(model(), presentRecordings(), inInt8_->isChecked(), queues);
    }
}

void Transcriber::transcribeShown() {
    if (const std::vector<eval::Recording> all = presentRecordings();
        canStart() && all.front().id == shownId_) {
        archive_.transcribe(model(), {all.front()}, inInt8_->isChecked(), /*queues=*/false);
    }
}

void Transcriber::chooseFolder() {
    auto* dialog = openFileDialog(this, tr("Choose a model or a checkpoint"), QFileDialog::Directory);
    connect(dialog, &QFileDialog::fileSelected, this, [this](const QString& folder) {
        isChosenByHand_ = true;
        model_->setEditText(folder);
    });
}

void Transcriber::showState() {
    const bool isBusy = archive_.isTranscribing();
    start_->setText(isBusy ? tr("Stop") : tr("Transcribe all"));
    start_->setEnabled(isBusy || canStart());
    setLook(start_, isBusy ? "" : "primary");
}

}  // namespace wavtune
