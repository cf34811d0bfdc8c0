#pragma once

#include <functional>
#include <optional>

#include <QTableView>

#include "core/eval/analysis/bootstrap.h"

namespace wavtune {

/// "8.6 % (7.9–9.4)"
QString estimateText(const eval::Estimate& estimate);

/// Names an empty text or a space, which would otherwise leave a cell blank.
QString visibleCellText(const std::string& text);

struct LineCell {
    QString text;
    QString tip;                                     ///< plain text; by default, the cell's own
    std::optional<std::pair<double, double>> range;  ///< a bar below the text, in shares of the cell's width
    QColor ground;
};

struct Lines {
    QStringList columns;
    int rows = 0;
    /// It is called only for the visible cells.
    std::function<LineCell(int row, int column)> cellAt;
    int textColumns = 1;    ///< these share the spare width; the others hold numbers
    QStringList rowTitles;  ///< with these it is a matrix, whose cells are chosen one by one
};

/// A read-only table whose lines are opened by a click, by the arrow keys or by Enter.
class LineView : public QTableView {
    Q_OBJECT

public:
    LineView(const QString& objectName, const QString& accessibleName);

    void setLines(Lines lines);
    /// Makes the view exactly as high as its rows from now on.
    void fitHeightToRows();

signals:
    void opened(int row, int column);

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    class Model;

    Model* model_;
};

}  // namespace wavtune
