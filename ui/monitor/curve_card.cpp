#include "ui/monitor/curve_card.h"

#include <algorithm>
#include <cmath>

#include <qcustomplot.h>

#include "ui/base/theme.h"

namespace wavtune {
namespace {

/// Past this, an axis cannot be laid out. NaN fails the comparison too.
constexpr double kLargestPlottable = 1e100;

/// Ticks at whole steps only.
class StepTicker : public QCPAxisTicker {
protected:
    double getTickStep(const QCPRange& range) override {
        return std::max(1.0, std::floor(QCPAxisTicker::getTickStep(range)));
    }
    QString getTickLabel(double tick, const QLocale& locale, QChar /*format*/, int /*precision*/) override {
        return locale.toString(tick, 'f', 0);
    }
};

void styleGraph(QCPGraph& graph, const Curve& curve) {
    using Stroke = Curve::Stroke;
    const bool isThin = curve.stroke == Stroke::Faint || curve.stroke == Stroke::Limit;
    graph.setName(curve.name);
    graph.setPen(
        QPen(curve.colour, isThin ? 1 : 2, curve.stroke == Stroke::Limit ? Qt::DashLine : Qt::SolidLine));
    if (curve.stroke == Stroke::Dotted || graph.dataCount() == 1) {
        graph.setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssDisc, 5));
    }
}

}  // namespace

CurveCard::CurveCard(const QString& objectName, const QString& title, const QString& emptyHint)
    : Card(title), plot_(new QCustomPlot), emptyHint_(new QCPItemText(plot_)) {
    setObjectName(objectName);
    plot_->setAccessibleName(title);
    plot_->setFocusPolicy(Qt::NoFocus);
    plot_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    // Qt strokes a thick, jagged polyline far more slowly than its segments one by one.
    plot_->setPlottingHint(QCP::phFastPolylines);
    plot_->axisRect()->setMinimumMargins({36, 9, 12, 0});
    plot_->xAxis->setTicker(QSharedPointer<StepTicker>::create());
    plot_->yAxis->ticker()->setTickCount(4);
    plot_->xAxis->grid()->setVisible(false);
    for (QCPAxis* axis : {plot_->xAxis, plot_->yAxis}) {
        axis->setSubTicks(false);
        axis->setBasePen(Qt::NoPen);
        axis->setTickPen(Qt::NoPen);
    }
    emptyHint_->setText(emptyHint);
    emptyHint_->setFont(font());
    emptyHint_->position->setType(QCPItemPosition::ptAxisRectRatio);
    emptyHint_->position->setCoords(0.48, 0.45);
    body()->addWidget(plot_, 1);
}

void CurveCard::setCurves(const std::vector<Curve>& curves, double lastStep) {
    plot_->clearGraphs();
    std::vector<LegendEntry> legend;
    double top = 0;
    for (const Curve& curve : curves) {
        QVector<QCPGraphData> points;
        for (size_t i = 0; i < curve.values.size(); ++i) {
            if (std::abs(curve.values[i]) < kLargestPlottable) {
                points.append(QCPGraphData(curve.steps[i], curve.values[i]));
                top = std::max(top, curve.values[i]);
            }
        }
        if (!curve.values.empty()) {
            legend.push_back({curve.colour, (curve.name + ' ' + curve.latest).trimmed()});
            QCPGraph* graph = plot_->addGraph();
            graph->data()->set(points, true);
            styleGraph(*graph, curve);
        }
    }
    const double width = std::max(1.0, lastStep);
    const double height = top > 0 ? top : 1;
    // The margins keep the dots at the edges whole.
    plot_->xAxis->setRange(-0.015 * width, 1.015 * width);
    plot_->yAxis->setRange(-0.03 * height, 1.08 * height);
    setLegend(legend);
    applyTheme(legend.empty());
    plot_->replot(QCustomPlot::rpQueuedReplot);
}

void CurveCard::applyTheme(bool isEmpty) {
    const Theme theme = Theme::current();
    plot_->setBackground(theme.surface);
    emptyHint_->setColor(theme.muted);
    emptyHint_->setVisible(isEmpty);
    plot_->yAxis->grid()->setVisible(!isEmpty);
    plot_->yAxis->grid()->setPen(blend(theme.surface, theme.border, 0.7F));
    plot_->yAxis->grid()->setZeroLinePen(blend(theme.surface, theme.muted, 0.5F));
    for (QCPAxis* axis : {plot_->xAxis, plot_->yAxis}) {
        axis->setTickLabels(!isEmpty);
        axis->setTickLabelColor(theme.muted);
    }
}

}  // namespace wavtune
