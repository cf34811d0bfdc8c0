#pragma once

#include <vector>

#include "ui/base/widgets.h"

class QCustomPlot;
class QCPItemText;

namespace wavtune {

struct Curve {
    enum class Stroke { Faint, Line, Dotted, Limit };

    QString name;
    QColor colour;
    Stroke stroke = Stroke::Line;
    QString latest;  ///< the newest value in words, for the legend
    std::vector<double> steps;
    std::vector<double> values;
};

/// A plot of curves over the steps of a run, upwards from zero.
class CurveCard : public Card {
public:
    /// `emptyHint` stands in for the plot while it has no points.
    CurveCard(const QString& objectName, const QString& title, const QString& emptyHint);

    /// Values that are not finite are left out.
    void setCurves(const std::vector<Curve>& curves, double lastStep);

private:
    void applyTheme(bool isEmpty);

    QCustomPlot* plot_;
    QCPItemText* emptyHint_;
};

}  // namespace wavtune
