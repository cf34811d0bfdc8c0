#pragma once

#include <QStyledItemDelegate>
#include <QTableView>

namespace wavtune {

/// Lays out each cell in the direction of its own script. Qt would use the window's, which puts the
/// punctuation of an Arabic transcript at its wrong end, and cuts off its start.
class ScriptDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override;
};

/// A read-only table of whole rows in the window's look, with a ScriptDelegate and room for stacked accents.
QTableView* textTable(const QString& objectName, const QString& accessibleName);
void styleAsTextTable(QTableView* table, const QString& objectName, const QString& accessibleName);

/// The same for names and paths, which are shortened in the middle. It takes whatever room it is given.
void styleAsPathTable(QTableView* table, const QString& objectName, const QString& accessibleName);

}  // namespace wavtune
