#include "ui/pages/model/model_card.h"

#include <QFileDialog>

#include "core/config/settings.h"
#include "core/speech/network/model_config.h"
#include "ui/base/text.h"
#include "ui/state/target_view.h"

namespace wavtune {

ModelCard::ModelCard(NewRun& newRun)
    : Card(tr("Start from")),
      newRun_(newRun),
      other_(new QLineEdit),
      status_(paragraphLabel("modelStatus", "muted")),
      download_(namedButton("downloadButton", {})) {
    for (const config::ListedModel& model : config::startingPoints().models) {
        auto* button = new ChoiceButton(QString::fromStdString("model_" + model.title), {},
                                        model.title.c_str(), tr(model.languages.c_str()));
        button->setRemark(dotted({tr(model.size.c_str()), tr(model.licence.c_str())}));
        button->setToolTip(plainToolTip(model.name.c_str()));
        connect(button, &QPushButton::clicked, this, [this, &model] { newRun_.chooseModel(model.name); });
        body()->addWidget(button);
        listed_.push_back(button);
    }
    setFocusProxy(listed_.front());
    body()->addLayout(makeOtherRow());

    ReportingJob& downloading = newRun.model().downloading();
    auto* state = new QHBoxLayout;
    state->addWidget(status_, 1);
    state->addWidget(progressView("downloadProgress", downloading, tr("Asking the hub…")), 1);
    state->addWidget(download_);
    body()->addSpacing(4);
    body()->addLayout(state);
    body()->addStretch();
    connect(download_, &QPushButton::clicked, this, [this, &downloading] {
        if (downloading.isRunning()) {
            downloading.cancel();
        } else {
            newRun_.model().download();
        }
    });
    connect(&downloading, &ReportingJob::progressed, this, &ModelCard::refresh);
    connect(&newRun, &NewRun::changed, this, &ModelCard::refresh);
    refresh();
}

QHBoxLayout* ModelCard::makeOtherRow() {
    setNames(other_, "otherModel", tr("Another model"));
    other_->setPlaceholderText(tr("Another hub name, such as owner/model"));
    connect(other_, &QLineEdit::editingFinished, this, [this] {
        const std::string name = other_->text().trimmed().toStdString();
        if (other_->isModified() && !name.empty()) {
            newRun_.chooseModel(commands::resolveAddedHost(name));
        }
        other_->setModified(false);
        refresh();
    });
    QPushButton* folder = namedButton("chooseModelFolder", tr("Choose a folder…"));
    connect(folder, &QPushButton::clicked, this, [this] {
        if (const QString path = QFileDialog::getExistingDirectory(this, tr("Model folder"));
            !path.isEmpty()) {
            newRun_.chooseModel(toPath(path));
        }
    });
    auto* row = new QHBoxLayout;
    row->addWidget(other_, 1);
    row->addWidget(folder);
    return row;
}

void ModelCard::refresh() {
    const std::string name = newRun_.options().text("model_name_or_path");
    for (size_t i = 0; i < listed_.size(); ++i) {
        listed_[i]->setChecked(config::startingPoints().models[i].name == name);
    }
    const QString other =
        config::startingPoints().findModel(name) != nullptr ? QString() : toQString(shownPath(name));
    if (!other_->isModified() && other_->text() != other) {
        other_->setText(other);
    }

    ModelWatch& model = newRun_.model();
    const bool isDownloading = model.downloading().isRunning();
    const QString problem = model.problem().isEmpty() ? model.downloadProblem() : model.problem();
    setLook(status_, problem.isEmpty() ? "muted" : "error");
    status_->setText(problem.isEmpty() ? describeModel() : withControlsNamed(problem));
    status_->setVisible(!isDownloading);
    download_->setText(isDownloading ? tr("Cancel") : tr("Download now"));
    download_->setVisible(!name.empty() && !model.isBusy() && model.problem().isEmpty() &&
                          model.facts()->folder.empty());
}

QString ModelCard::describeModel() const {
    const launch::ModelFacts& facts = *newRun_.model().facts();
    if (newRun_.model().isBusy() || !newRun_.options().has("model_name_or_path")) {
        return {};
    }
    if (facts.folder.empty()) {
        return tr("Not downloaded yet. The run downloads it when it starts.");
    }
    const speech::ModelConfig config(facts.config, {});
    const commands::Host host = commands::Host::of(facts.folder);
    const QString size = (host.isLocal() ? tr("On this machine: %1 layers of width %2.")
                                         : tr("On the server: %1 layers of width %2."))
                             .arg(config.layers)
                             .arg(config.hiddenSize);
    if (!viewOf(config::taskOf(newRun_.options()).target).hasWords) {
        return size + ' ' + tr("It gets its classes from your labels.");
    }
    return size + ' ' +
           (facts.vocabulary
                ? tr("It has an alphabet of %1 characters already.").arg(facts.vocabulary->size())
                : tr("It gets its alphabet from your text."));
}

}  // namespace wavtune
