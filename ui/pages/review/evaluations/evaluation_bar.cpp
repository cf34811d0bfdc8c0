#include "ui/pages/review/evaluations/evaluation_bar.h"

#include "ui/pages/review/evaluations/outcome_strip.h"

namespace wavtune {

EvaluationBar::EvaluationBar(const OpenRun& openRun, const QList<QWidget*>& extras)
    : openRun_(openRun),
      chooser_(new EvaluationChooser(openRun)),
      newsRow_(new QWidget),
      news_(paragraphLabel("reviewNews")),
      dismiss_(namedButton("dismissNews", {})),
      job_(new SideJob(openRun.trainer(), this)) {
    QPushButton* evaluate = namedButton("evaluateButton", tr("Evaluate…"));
    QPushButton* transcribe = namedButton("transcribeButton", tr("Transcribe…"));
    evaluate->setToolTip(tr("Score any model or checkpoint on any dataset"));
    transcribe->setToolTip(tr("Transcribe audio files; you can also drop one on the window"));

    auto* row = new QHBoxLayout;
    row->addWidget(chooser_);
    row->addWidget(new OutcomeStrip(openRun), 1);
    for (QWidget* button : QList<QWidget*>{evaluate, transcribe} + extras) {
        button->setFocusPolicy(Qt::TabFocus);  // After a click, the keys still work the table.
        row->addWidget(button);
    }
    dismiss_->setFocusPolicy(Qt::TabFocus);
    auto* newsLayout = new QHBoxLayout(newsRow_);
    newsLayout->setContentsMargins({});
    newsLayout->addWidget(news_, 1);
    newsLayout->addWidget(dismiss_);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(row);
    layout->addWidget(newsRow_);
    newsRow_->hide();
    chooser_->hide();

    const auto askAbout = [this](bool transcribes) {
        prepareOffer({.transcribes = transcribes}, [this](const SideDialog::Offer& offer) { ask(offer); });
    };
    connect(evaluate, &QPushButton::clicked, this, [askAbout] { askAbout(false); });
    connect(transcribe, &QPushButton::clicked, this, [askAbout] { askAbout(true); });
    connect(dismiss_, &QPushButton::clicked, this, [this] {
        if (job_->isBusy()) {
            job_->cancel();
        } else {
            newsRow_->hide();
        }
    });
    connect(job_, &SideJob::reported, this, &EvaluationBar::report);
    connect(job_, &SideJob::finished, this, [this](const fs::path& folder, bool findsBadLabels) {
        if (findsBadLabels) {
            emit ranked(folder);
        }
        chooser_->findSideEvaluations(folder);
    });
    connect(chooser_, &EvaluationChooser::chosenChanged, this,
            [this] { chooser_->setVisible(chooser_->count() > 0); });
    connect(chooser_, &EvaluationChooser::runChanged, this, [this] {
        lastRequest_.model.clear();
        newsRow_->setVisible(job_->isBusy());
    });
}

void EvaluationBar::transcribe(const fs::path& audio) {
    dropped_.push_back(audio);
    prepareOffer({.transcribes = true}, [this](SideDialog::Offer offer) {
        offer.audio = std::exchange(dropped_, {});
        if (offer.models.empty()) {
            ask(offer);
        } else {
            job_->add(
                {.model = offer.models.front(), .audio = offer.audio, .staysOnCpu = lastRequest_.staysOnCpu},
                chooser_->runFolder());
        }
    });
}

void EvaluationBar::rank(bool takesTrainingData) {
    prepareOffer({.findsBadLabels = true, .takesTrainingData = takesTrainingData},
                 [this](const SideDialog::Offer& offer) { ask(offer); });
}

void EvaluationBar::report(const QString& message, bool isProblem) {
    news_->setText(message);
    setLook(news_, isProblem ? "alert" : "");
    dismiss_->setText(job_->isBusy() ? tr("Cancel") : tr("Dismiss"));
    newsRow_->show();
}

void EvaluationBar::prepareOffer(SideDialog::Offer offer,
                                 const std::function<void(const SideDialog::Offer&)>& use) {
    offer.runHasData =
        offer.findsBadLabels ? offer.takesTrainingData : !openRun_.history().evaluations().empty();
    offering_.start(
        [offer, run = chooser_->runFolder(), last = lastRequest_.model] {
            SideDialog::Offer filled = offer;
            filled.models = modelsToEvaluate(run);
            if (!last.empty()) {
                std::erase(filled.models, last);
                filled.models.insert(filled.models.begin(), last);
            }
            return filled;
        },
        use, [this](const QString& cause) { report(cause, true); });
}

void EvaluationBar::ask(const SideDialog::Offer& offer) {
    auto* dialog = new SideDialog(offer, this);
    connect(dialog, &QDialog::accepted, this, [this, dialog] {
        lastRequest_ = dialog->request();
        job_->add(lastRequest_, chooser_->runFolder());
    });
    dialog->open();
}

}  // namespace wavtune
