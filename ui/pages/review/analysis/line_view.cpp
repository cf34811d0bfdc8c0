#include "ui/pages/review/analysis/line_view.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>

#include "ui/base/text.h"
#include "ui/base/theme.h"
#include "ui/widgets/text_table.h"

namespace wavtune {
namespace {

constexpr int kRangeRole = Qt::UserRole;

class RangeDelegate : public ScriptDelegate {
public:
    using ScriptDelegate::ScriptDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        ScriptDelegate::paint(painter, option, index);
        const Theme theme = Theme::current();
        if (const QVariant range = index.data(kRangeRole); range.isValid()) {
            const QRectF track(option.rect.left() + 8, option.rect.bottom() - 3, option.rect.width() - 12, 2);
            const QPointF shares = range.toPointF();
            painter->fillRect(track, theme.border);
            painter->fillRect(
                QRectF(track.left() + shares.x() * track.width(), track.top(),
                       std::max(2.0, (shares.y() - shares.x()) * track.width()), track.height()),
                theme.accent);
        }
    }
};

}  // namespace

QString estimateText(const eval::Estimate& estimate) {
    return estimate.hasInterval()
               ? LineView::tr("%1 (%2–%3)")
                     .arg(percentText(estimate.value), QString::number(100 * estimate.low, 'f', 1),
                          QString::number(100 * estimate.high, 'f', 1))
               : percentText(estimate.value);
}

QString visibleCellText(const std::string& text) {
    const QString shown = QString::fromStdString(text);
    return shown.isEmpty()             ? LineView::tr("(none)")
           : shown.trimmed().isEmpty() ? LineView::tr("(space)")
                                       : shown;
}

class LineView::Model : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void setLines(Lines lines) {
        beginResetModel();
        lines_ = std::move(lines);
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : lines_.rows; }
    int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(lines_.columns.size());
    }

    QVariant data(const QModelIndex& index, int role) const override {
        const auto cell = [&] { return lines_.cellAt(index.row(), index.column()); };
        switch (index.isValid() ? role : -1) {
        case Qt::DisplayRole:
            return cell().text;
        case Qt::AccessibleTextRole:
            return cell().tip.isEmpty() ? cell().text : cell().tip;
        case Qt::ToolTipRole:
            return plainToolTip(data(index, Qt::AccessibleTextRole).toString());
        case Qt::BackgroundRole:
            return cell().ground.isValid() ? cell().ground : QVariant();
        case Qt::TextAlignmentRole:
            return alignmentOf(index.column());
        case kRangeRole: {
            const auto range = cell().range;
            return range ? QPointF(range->first, range->second) : QVariant();
        }
        default:
            return {};
        }
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        const QString title =
            (orientation == Qt::Horizontal ? lines_.columns : lines_.rowTitles).value(section);
        if (role == Qt::TextAlignmentRole && orientation == Qt::Horizontal) {
            return alignmentOf(section);
        }
        return role == Qt::DisplayRole ? title : role == Qt::ToolTipRole ? plainToolTip(title) : QVariant();
    }

private:
    int alignmentOf(int column) const {
        return static_cast<int>(Qt::AlignVCenter | (!lines_.rowTitles.isEmpty()   ? Qt::AlignHCenter
                                                    : column < lines_.textColumns ? Qt::AlignLeft
                                                                                  : Qt::AlignRight));
    }

    Lines lines_;
};

LineView::LineView(const QString& objectName, const QString& accessibleName) : model_(new Model(this)) {
    styleAsTextTable(this, objectName, accessibleName);
    setItemDelegate(new RangeDelegate(this));
    setModel(model_);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    setCornerButtonEnabled(false);
    horizontalHeader()->setSectionsClickable(false);
    horizontalHeader()->setTextElideMode(Qt::ElideRight);
    horizontalHeader()->setResizeContentsPrecision(100);
    verticalHeader()->setSectionsClickable(false);
    verticalHeader()->setTextElideMode(Qt::ElideRight);
    verticalHeader()->setMaximumWidth(14 * fontMetrics().horizontalAdvance('0'));
}

void LineView::setLines(Lines lines) {
    const bool isMatrix = !lines.rowTitles.isEmpty();
    const int stretched = isMatrix ? static_cast<int>(lines.columns.size()) : lines.textColumns;
    model_->setLines(std::move(lines));
    setSelectionBehavior(isMatrix ? SelectItems : SelectRows);
    setAlternatingRowColors(!isMatrix);
    verticalHeader()->setVisible(isMatrix);
    QHeaderView* header = horizontalHeader();
    header->setMinimumSectionSize(4 * fontMetrics().horizontalAdvance('0'));
    header->setSectionResizeMode(QHeaderView::Stretch);
    for (int column = stretched; column < header->count(); ++column) {
        header->setSectionResizeMode(column, QHeaderView::Fixed);
        header->resizeSection(column,
                              std::max(sizeHintForColumn(column), header->sectionSizeHint(column)) + 8);
    }
}

void LineView::fitHeightToRows() {
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);  // Otherwise a layout gives it no room.
    setFixedHeight(horizontalHeader()->sizeHint().height() + verticalHeader()->length() + 2);
}

void LineView::mousePressEvent(QMouseEvent* event) {
    QTableView::mousePressEvent(event);
    if (const QModelIndex index = indexAt(event->pos());
        index.isValid() && event->button() == Qt::LeftButton) {
        emit opened(index.row(), index.column());
    }
}

void LineView::keyPressEvent(QKeyEvent* event) {
    const QModelIndex before = currentIndex();
    QTableView::keyPressEvent(event);
    const QModelIndex index = currentIndex();
    if (index.isValid() &&
        (index != before || event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)) {
        setCurrentIndex(index);
        emit opened(index.row(), index.column());
    }
}

}  // namespace wavtune
