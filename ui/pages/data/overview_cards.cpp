#include "ui/pages/data/overview_cards.h"

#include <QHelpEvent>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QToolTip>

#include "core/base/format.h"
#include "ui/base/theme.h"

namespace wavtune {
namespace {

constexpr int kClassCountRole = Qt::UserRole;
constexpr int kClassShareRole = Qt::UserRole + 1;  ///< of the largest class

/// A class's name and count, over a bar of that length.
class ClassTile : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override {
        return {option.fontMetrics.horizontalAdvance('0') * 15, option.fontMetrics.height() + 8};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const Theme theme = Theme::current();
        const QRectF box = QRectF(option.rect).adjusted(1.5, 1.5, -2.5, -1.5);
        const QString count = index.data(kClassCountRole).toString();
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(Qt::NoPen);
        painter->setBrush(blend(theme.surface, theme.accent, 0.18F));
        painter->drawRoundedRect(
            QRectF(box.topLeft(), QSizeF(box.width() * index.data(kClassShareRole).toDouble(), box.height())),
            4, 4);
        painter->setPen(option.state.testFlag(QStyle::State_HasFocus) ? theme.accent : theme.border);
        painter->setBrush(Qt::NoBrush);
        painter->drawRoundedRect(box, 4, 4);
        const QRectF inner = box.adjusted(6, 0, -6, 0);
        const int room = static_cast<int>(inner.width()) - option.fontMetrics.horizontalAdvance(count + ' ');
        painter->setPen(theme.text);
        painter->drawText(inner, Qt::AlignLeft | Qt::AlignVCenter | Qt::TextSingleLine,
                          option.fontMetrics.elidedText(index.data().toString(), Qt::ElideRight, room));
        painter->setPen(theme.muted);
        painter->drawText(inner, Qt::AlignRight | Qt::AlignVCenter, count);
        painter->restore();
    }
};

}  // namespace

AmountCard::AmountCard()
    : Card(tr("Amount")), grid_(new QGridLayout), layout_(new ElidedLabel("dataLayout", "muted")) {
    const auto addTitle = [this](const QString& title, int row, int column) {
        QLabel* label = plainLabel({}, "muted", title);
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

void AmountCard::display(const commands::DataPreview& preview) {
    int column = 0;
    for (const commands::SetSummary& set : {preview.train, preview.eval}) {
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

HistogramView::HistogramView() {
    setNames(this, "histogram", tr("Lengths of the training clips"));
    setMinimumSize(120, 60);
}

void HistogramView::display(const commands::Histogram& histogram) {
    histogram_ = histogram;
    QStringList bins;
    for (size_t bin = 0; bin < histogram_.counts.size(); ++bin) {
        if (histogram_.counts[bin] > 0) {
            bins << describeBin(bin);
        }
    }
    setAccessibleDescription(bins.join("; "));
    update();
}

double HistogramView::binPixels() const {
    return width() / static_cast<double>(histogram_.counts.size());
}

QString HistogramView::describeBin(size_t bin) const {
    const double from = static_cast<double>(bin) * histogram_.binWidth;
    return tr("%L1 to %L2 s: %L3").arg(from).arg(from + histogram_.binWidth).arg(histogram_.counts[bin]);
}

bool HistogramView::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip || histogram_.counts.empty()) {
        return QWidget::event(event);
    }
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto bin = static_cast<size_t>(std::max(0, help->x()) / binPixels());
    QToolTip::showText(help->globalPos(), describeBin(std::min(bin, histogram_.counts.size() - 1)), this);
    return true;
}

void HistogramView::paintEvent(QPaintEvent* /*event*/) {
    if (histogram_.counts.empty()) {
        return;
    }
    const Theme theme = Theme::current();
    const double floor = height() - fontMetrics().height() - 3;
    const auto tallest = static_cast<double>(std::ranges::max(histogram_.counts));
    QPainter painter(this);
    painter.fillRect(QRectF(0, floor, width(), 1), theme.border);
    painter.setPen(theme.muted);
    constexpr size_t kBinsPerTick = 5;
    for (size_t bin = 0; bin < histogram_.counts.size(); ++bin) {
        const double left = static_cast<double>(bin) * binPixels();
        if (const auto count = static_cast<double>(histogram_.counts[bin]); count > 0) {
            const double bar = std::max(2.0, floor * count / tallest);  // A lone outlier must show.
            painter.fillRect(QRectF(left, floor - bar, std::max(1.0, binPixels() - 1.5), bar), theme.accent);
        }
        const QString tick = tr("%L1 s").arg(static_cast<double>(bin) * histogram_.binWidth);
        const double tickWidth = fontMetrics().horizontalAdvance(tick);
        if (bin % kBinsPerTick == 0 && left + tickWidth / 2 < width()) {
            painter.fillRect(QRectF(left, floor, 1, 4), theme.muted);
            painter.drawText(QPointF(std::max(0.0, left - tickWidth / 2), height() - 1), tick);
        }
    }
}

ClassCard::ClassCard()
    : Card(tr("Classes")),
      list_(tileList("classes", tr("Classes of the training clips, rarest first"))),
      hint_(new ElidedLabel("classHint", "muted")) {
    list_->setItemDelegate(new ClassTile(this));
    body()->addWidget(list_, 1);
    body()->addWidget(hint_);
}

void ClassCard::display(std::vector<data::ClassCount> classes) {
    constexpr size_t kMostShown = 2000;  // More come from a wrong column, such as that of the transcripts.
    const auto trained = [](const data::ClassCount& count) { return count.clips - count.inEvaluation; };
    std::ranges::stable_sort(classes, {}, trained);
    list_->clear();
    if (classes.empty()) {
        return;
    }
    const auto most = static_cast<double>(std::max<int64_t>(trained(classes.back()), 1));
    for (const data::ClassCount& count : std::span(classes).first(std::min(kMostShown, classes.size()))) {
        auto* item = new QListWidgetItem(QString::fromStdString(count.label), list_);
        const QString description = dotted(
            {tr("%L1 in training").arg(trained(count)), tr("%L1 in evaluation").arg(count.inEvaluation)});
        item->setData(kClassCountRole, QString("%L1").arg(trained(count)));
        item->setData(kClassShareRole, static_cast<double>(trained(count)) / most);
        item->setData(Qt::AccessibleDescriptionRole, description);
        item->setToolTip(plainToolTip(dotted({item->text(), description})));
    }
    hint_->setText(tr("%L1 classes, with %L2 to %L3 training clips each.")
                       .arg(classes.size())
                       .arg(trained(classes.front()))
                       .arg(trained(classes.back())));
}

}  // namespace wavtune
