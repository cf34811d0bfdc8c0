#include "ui/review/outcome_card.h"

#include "core/demo/demo_data.h"

namespace wavtune {

OutcomeCard::OutcomeCard(const RunSession& session)
    : wer_(headingLabel({}, 1.45)),
      cer_(headingLabel({}, 1.45)),
      credit_(paragraphLabel("demoCredit", "muted")) {
    setObjectName("outcome");
    setAccessibleName(tr("Before and after training"));
    wer_->setObjectName("werChange");
    cer_->setObjectName("cerChange");
    credit_->setText(tr("Speech: %1").arg(QString::fromStdString(std::string(kDemoCredit))));
    credit_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);

    auto* row = new QHBoxLayout;
    body()->addLayout(row);
    row->setSpacing(40);
    const auto addColumn = [row](const QString& title, QLabel* change) {
        QLabel* caption = plainLabel({}, "muted");
        caption->setText(title);
        auto* column = new QVBoxLayout;
        column->setSpacing(2);
        column->addWidget(caption);
        column->addWidget(change);
        row->addLayout(column);
    };
    addColumn(tr("WER, before and after training"), wer_);
    addColumn(tr("CER, before and after training"), cer_);
    row->addWidget(credit_, 1);
    hide();
    connect(&session, &RunSession::changed, this, [this, &session] { refresh(session); });
}

void OutcomeCard::refresh(const RunSession& session) {
    const auto& evaluations = session.history().evaluations();
    const bool hasBoth = evaluations.size() > 1 && evaluations.front().step == 0;
    if (session.state() != RunState::Finished || !hasBoth) {
        hide();
        return;
    }
    const auto change = [&](double EvalEvent::*rate) {
        return tr("%1 → %2").arg(percentText(evaluations.front().*rate),
                                 percentText(evaluations.back().*rate));
    };
    wer_->setText(change(&EvalEvent::wer));
    cer_->setText(change(&EvalEvent::cer));
    credit_->setVisible(session.isDemo());
    show();
}

}  // namespace wavtune
