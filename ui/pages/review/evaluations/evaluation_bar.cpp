#include "ui/pages/review/evaluations/evaluation_bar.h"

#include "core/commands/demo/demo.h"
#include "core/commands/host/review_calls.h"
#include "ui/state/run_format.h"

namespace wavtune {

OutcomeStrip::OutcomeStrip(const OpenRun& openRun)
    : content_(new QWidget),
      wer_(headingLabel({}, 1.1)),
      cer_(headingLabel({}, 1.1)),
      credit_(new ElidedLabel("demoCredit", "muted")) {
    setNames(content_, "outcome", tr("Before and after training"));
    content_->setToolTip(content_->accessibleName());
    wer_->setObjectName("werChange");
    cer_->setObjectName("cerChange");
    credit_->setText(tr("Speech: %1").arg(QString::fromStdString(std::string(commands::kDemoCredit))));
    credit_->setToolTip(plainToolTip(credit_->text()));

    auto* rates = new QHBoxLayout;
    for (size_t place = 0; QLabel * change : {wer_, cer_}) {
        rates->addWidget(captions_.at(place++) = plainLabel({}, "muted"));
        rates->addWidget(change);
        rates->addSpacing(10);
    }
    rates->addStretch();
    rates->setSpacing(6);
    auto* lines = new QVBoxLayout(content_);
    lines->setContentsMargins(8, 0, 0, 0);
    lines->setSpacing(0);
    lines->addLayout(rates);
    lines->addWidget(credit_);
    auto* frame = marginlessLayout<QVBoxLayout>(this);
    frame->addWidget(content_);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    content_->hide();
    connect(&openRun, &OpenRun::changed, this, [this, &openRun] { refresh(openRun); });
}

void OutcomeStrip::refresh(const OpenRun& openRun) {
    const auto& evaluations = openRun.history().evaluations();
    const bool hasBoth = evaluations.size() > 1 && evaluations.front().step == 0;
    if (openRun.state() != train::RunState::Finished || !hasBoth) {
        content_->hide();
        return;
    }
    const train::EvalEvent& first = evaluations.front();
    const train::EvalEvent& last = evaluations.back();
    const auto change = [](double before, double after) {
        return tr("%1 → %2").arg(percentText(before), percentText(after));
    };
    captions_[0]->setText((last.accuracy ? tr("Accuracy") : tr("WER")) + caveatText(last));
    captions_[1]->setText(last.accuracy ? tr("F1") : tr("CER"));
    wer_->setText(change(first.accuracy.value_or(first.wer), last.accuracy.value_or(last.wer)));
    cer_->setText(change(first.f1.value_or(first.cer), last.f1.value_or(last.cer)));
    credit_->setVisible(openRun.isDemo());
    content_->show();
}

EvaluationBar::EvaluationBar(const OpenRun& openRun, const QList<QWidget*>& extras)
    : openRun_(openRun),
      chooser_(new EvaluationChooser(openRun)),
      newsRow_(new QWidget),
      news_(paragraphLabel("reviewNews")),
      dismiss_(namedButton("dismissNews", {})),
      job_(new SideJob(openRun.trainer(), this)) {
    QPushButton* evaluate = namedButton("evaluateButton", tr("Evaluate…"));
    evaluate->setToolTip(tr("Score any model or checkpoint on any dataset"));
    auto* row = new QHBoxLayout;
    row->addWidget(chooser_);
    row->addWidget(new OutcomeStrip(openRun), 1);
    for (QWidget* button : QList<QWidget*>{evaluate} + extras) {
        button->setFocusPolicy(Qt::TabFocus);  // A click leaves the keyboard focus on the table.
        row->addWidget(button);
    }
    dismiss_->setFocusPolicy(Qt::TabFocus);
    auto* newsLayout = marginlessLayout<QHBoxLayout>(newsRow_);
    newsLayout->addWidget(news_, 1);
    newsLayout->addWidget(dismiss_);
    auto* layout = marginlessLayout<QVBoxLayout>(this);
    layout->addLayout(row);
    layout->addWidget(newsRow_);
    newsRow_->hide();
    chooser_->hide();

    connect(evaluate, &QPushButton::clicked, this, [this] { prepareOffer({}); });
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

void EvaluationBar::rank(bool takesTrainingData) {
    prepareOffer({.findsBadLabels = true, .takesTrainingData = takesTrainingData});
}

void EvaluationBar::report(const QString& message, bool isProblem) {
    news_->setText(message);
    setLook(news_, isProblem ? "alert" : "");
    dismiss_->setText(job_->isBusy() ? tr("Cancel") : tr("Dismiss"));
    newsRow_->show();
}

void EvaluationBar::prepareOffer(SideDialog::Offer offer) {
    offer.runHasData =
        offer.findsBadLabels ? offer.takesTrainingData : !openRun_.history().evaluations().empty();
    offering_.start(
        [offer, run = chooser_->runFolder(), last = lastRequest_.model] {
            SideDialog::Offer filled = offer;
            filled.models = commands::Host::of(run).call(commands::kModelsToEvaluate, run);
            if (!last.empty()) {
                std::erase(filled.models, last);
                filled.models.insert(filled.models.begin(), last);
            }
            return filled;
        },
        [this](const SideDialog::Offer& filled) { ask(filled); },
        [this](const QString& cause) { report(cause, true); });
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
