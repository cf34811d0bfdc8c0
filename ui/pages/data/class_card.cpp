#include "ui/pages/data/class_card.h"

#include <QPainter>
#include <QStyledItemDelegate>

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

ClassCard::ClassCard()
    : Card(tr("Classes")),
      list_(tileList("classes", tr("Classes of the training clips, rarest first"))),
      hint_(new ElidedLabel("classHint", "muted")) {
    list_->setItemDelegate(new ClassTile(this));
    body()->addWidget(list_, 1);
    body()->addWidget(hint_);
}

void ClassCard::display(std::vector<ClassCount> classes) {
    constexpr size_t kMostShown = 2000;  // More come from a wrong column, such as that of the transcripts.
    const auto trained = [](const ClassCount& count) { return count.clips - count.inEvaluation; };
    std::ranges::stable_sort(classes, {}, trained);
    list_->clear();
    if (classes.empty()) {
        return;
    }
    const auto most = static_cast<double>(std::max<int64_t>(trained(classes.back()), 1));
    for (const ClassCount& count : std::span(classes).first(std::min(kMostShown, classes.size()))) {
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
