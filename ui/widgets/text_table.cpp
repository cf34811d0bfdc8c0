#include "ui/widgets/text_table.h"

#include <QHeaderView>

namespace wavtune {

void ScriptDelegate::initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const {
    QStyledItemDelegate::initStyleOption(option, index);
    if (!option->text.isEmpty()) {
        option->direction = option->text.isRightToLeft() ? Qt::RightToLeft : Qt::LeftToRight;
    }
}

void styleAsTextTable(QTableView* table, const QString& objectName, const QString& accessibleName) {
    table->setObjectName(objectName);
    table->setAccessibleName(accessibleName);
    table->setItemDelegate(new ScriptDelegate(table));
    table->setEditTriggers(QAbstractItemView::NoEditTriggers);
    table->setSelectionBehavior(QAbstractItemView::SelectRows);
    table->setSelectionMode(QAbstractItemView::SingleSelection);
    table->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    table->setTabKeyNavigation(false);
    table->setAlternatingRowColors(true);
    table->setShowGrid(false);
    table->setWordWrap(false);
    table->verticalHeader()->hide();
    table->verticalHeader()->setDefaultSectionSize(table->fontMetrics().height() * 8 / 5);
    table->horizontalHeader()->setHighlightSections(false);
    table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeading | Qt::AlignVCenter);
}

QTableView* textTable(const QString& objectName, const QString& accessibleName) {
    auto* table = new QTableView;
    styleAsTextTable(table, objectName, accessibleName);
    return table;
}

void styleAsPathTable(QTableView* table, const QString& objectName, const QString& accessibleName) {
    styleAsTextTable(table, objectName, accessibleName);
    table->setTextElideMode(Qt::ElideMiddle);
    table->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    table->horizontalHeader()->setStretchLastSection(true);
}

}  // namespace wavtune
