#include "ui/pages/transcribe/transcriber.h"

#include <QLineEdit>

#include "core/base/error.h"
#include "core/train/run/predictions.h"
#include "core/train/run/run_folder.h"
#include "ui/state/target_view.h"

namespace wavtune {
namespace {

eval::TranscriptEntry keepSideTranscription(const fs::path& runFolder, const std::string& model) {
    const train::Prediction prediction =
        train::readPredictions(train::RunFolder(runFolder).predictions()).at(0);
    if (!viewOf(train::targetOf(prediction)).hasWords) {
        throw InputError("{} names classes instead of writing words. It takes this recording for: {}", model,
                         prediction.predictedLabel);
    }
    eval::TranscriptEntry entry =
        eval::keepTranscript(eval::transcriptsFolder(),
                             eval::transcriptOf(prediction.audio, prediction.duration, prediction.words),
                             model)
            .entry;
    std::error_code leftBehind;
    fs::remove_all(runFolder, leftBehind);
    return entry;
}

}  // namespace

Transcriber::Transcriber(const fs::path& program)
    : model_(modelChooser(/*characters=*/12)),
      start_(namedButton("startTranscribing", {})),
      job_(new SideJob(program, this)) {
    QLabel* title = plainLabel({}, "muted", tr("Model"));
    setNames(model_, "transcribingModel", title->text());
    model_->lineEdit()->setPlaceholderText(tr("A folder, or a hub name"));
    model_->setToolTip(tr("A model folder, or a hub name such as facebook/wav2vec2-base-960h"));
    QPushButton* folder = namedButton("transcribingModelFolder", tr("Folder…"));
    folder->setAccessibleName(tr("Choose a model or a checkpoint"));
    start_->setMinimumWidth(fontMetrics().horizontalAdvance(tr("Transcribe")) + 48);

    auto* row = marginlessLayout<QHBoxLayout>(this);
    row->addWidget(title);
    row->addWidget(model_, 1);
    row->addWidget(folder);
    row->addWidget(start_);

    const auto noteChoice = [this] { isChosenByHand_ = true; };
    connect(model_->lineEdit(), &QLineEdit::textEdited, this, noteChoice);
    connect(model_, &QComboBox::activated, this, noteChoice);
    connect(model_, &QComboBox::editTextChanged, this, &Transcriber::showState);
    connect(model_->lineEdit(), &QLineEdit::returnPressed, this, &Transcriber::start);
    connect(folder, &QPushButton::clicked, this, &Transcriber::chooseFolder);
    connect(start_, &QPushButton::clicked, this, [this] { job_->isBusy() ? job_->cancel() : start(); });
    connect(job_, &SideJob::finished, this, &Transcriber::keep);
    connect(job_, &SideJob::reported, this, [this](const QString& message, bool isProblem) {
        if (!isKeeping_) {
            emit reported(message, isProblem);
        }
        showState();
    });
    showState();
}

void Transcriber::offerModels(const std::vector<std::string>& models) {
    const QString before = model_->currentText();
    model_->clear();
    for (const std::string& model : models) {
        if (model_->findText(toQString(model)) < 0) {
            model_->addItem(toQString(model));
        }
    }
    if (isChosenByHand_ || models.empty()) {
        model_->setEditText(before);
    }
}

void Transcriber::setAudio(const fs::path& audio) {
    audio_ = audio;
    showState();
}

bool Transcriber::canStart() const {
    return !isBusy() && !audio_.empty() && !model_->currentText().trimmed().isEmpty();
}

void Transcriber::start() {
    if (canStart()) {
        runningModel_ = expandHome(toPath(model_->currentText().trimmed()));
        job_->add({.model = runningModel_, .audio = {audio_}}, {});
    }
}

void Transcriber::chooseFolder() {
    auto* dialog = openFileDialog(this, tr("Choose a model or a checkpoint"), QFileDialog::Directory);
    connect(dialog, &QFileDialog::fileSelected, this, [this](const QString& folder) {
        isChosenByHand_ = true;
        model_->setEditText(folder);
    });
}

void Transcriber::keep(const fs::path& runFolder) {
    const auto end = [this](const QString& problem) {
        isKeeping_ = false;
        showState();
        emit reported(problem, !problem.isEmpty());
    };
    isKeeping_ = true;
    keeping_.start([runFolder, model = runningModel_] { return keepSideTranscription(runFolder, model); },
                   [this, end](const eval::TranscriptEntry& entry) {
                       end({});
                       emit kept(entry);
                   },
                   end);
}

void Transcriber::showState() {
    start_->setText(job_->isBusy() ? tr("Cancel") : tr("Transcribe"));
    start_->setEnabled(job_->isBusy() || canStart());
    setLook(start_, job_->isBusy() ? "" : "primary");
}

}  // namespace wavtune
