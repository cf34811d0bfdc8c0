#include "ui/pages/data/amount_card.h"

#include "core/base/format.h"

namespace wavtune {

AmountCard::AmountCard()
    : Card(tr("Amount")), grid_(new QGridLayout), layout_(new ElidedLabel("dataLayout", "muted")) {
    const auto addTitle = [this](const QString& title, int row, int column) {
        QLabel* label = plainLabel({}, "muted");
        label->setText(title);
        grid_->addWidget(label, row, column, column == 0 ? Qt::AlignLeading : Qt::AlignTrailing);
    };
    addTitle(tr("Training"), 0, 1);
    addTitle(tr("Evaluation"), 0, 2);
    int row = 0;
    for (const auto& [name, title] :
         {std::pair("Clips", tr("Clips")), {"Time", tr("Speech")}, {"Speakers", tr("Speakers")}}) {
        addTitle(title, ++row, 0);
        grid_->addWidget(plainLabel(QString("train") + name), row, 1, Qt::AlignTrailing);
        grid_->addWidget(plainLabel(QString("eval") + name), row, 2, Qt::AlignTrailing);
    }
    grid_->setHorizontalSpacing(16);
    grid_->setVerticalSpacing(4);
    body()->addLayout(grid_);
    body()->addStretch();
    body()->addWidget(layout_);
}

void AmountCard::display(const DataPreview& preview) {
    int column = 0;
    for (const SetSummary& set : {preview.train, preview.eval}) {
        ++column;
        int row = 0;
        for (const QString& text :
             {QString("%L1").arg(set.clips), QString::fromStdString(formatDuration(set.seconds)),
              set.speakers > 0 ? QString("%L1").arg(set.speakers) : tr("unknown")}) {
            qobject_cast<QLabel*>(grid_->itemAtPosition(++row, column)->widget())
                ->setText(set.clips > 0 ? text : "–");
        }
    }
    layout_->setText(QString::fromStdString(preview.layout));
}

}  // namespace wavtune
