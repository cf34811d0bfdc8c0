#include "ui/pages/review/evaluations/outcome_strip.h"

#include "core/commands/demo/demo_data.h"
#include "ui/state/run_format.h"

namespace wavtune {

OutcomeStrip::OutcomeStrip(const OpenRun& openRun)
    : content_(new QWidget),
      wer_(headingLabel({}, 1.1)),
      cer_(headingLabel({}, 1.1)),
      credit_(new ElidedLabel("demoCredit", "muted")) {
    content_->setObjectName("outcome");
    content_->setAccessibleName(tr("Before and after training"));
    content_->setToolTip(content_->accessibleName());
    wer_->setObjectName("werChange");
    cer_->setObjectName("cerChange");
    credit_->setText(tr("Speech: %1").arg(QString::fromStdString(std::string(kDemoCredit))));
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
    auto* frame = new QVBoxLayout(this);
    frame->setContentsMargins({});
    frame->addWidget(content_);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    content_->hide();
    connect(&openRun, &OpenRun::changed, this, [this, &openRun] { refresh(openRun); });
}

void OutcomeStrip::refresh(const OpenRun& openRun) {
    const auto& evaluations = openRun.history().evaluations();
    const bool hasBoth = evaluations.size() > 1 && evaluations.front().step == 0;
    if (openRun.state() != RunState::Finished || !hasBoth) {
        content_->hide();
        return;
    }
    const EvalEvent& first = evaluations.front();
    const EvalEvent& last = evaluations.back();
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

}  // namespace wavtune
