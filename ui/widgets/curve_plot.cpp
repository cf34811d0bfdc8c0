#include "ui/widgets/curve_plot.h"

#include <algorithm>
#include <cmath>

#include <QToolTip>

#include "ui/base/text.h"
#include "ui/base/theme.h"

namespace wavtune {
namespace {

constexpr double kNarrowestZoom = 4;  // steps or seconds
constexpr int kMostDots = 80;
constexpr double kMostRawExcess = 1.5;

void styleGraph(QCPGraph& graph, const Curve& curve) {
    using Stroke = Curve::Stroke;
    const bool isThin = curve.stroke != Stroke::Line && curve.stroke != Stroke::Dotted;
    const bool hasDots =
        curve.stroke == Stroke::Dotted ? graph.dataCount() <= kMostDots : graph.dataCount() == 1;
    graph.setName(curve.name);
    graph.setPen(
        QPen(curve.colour, isThin ? 1 : 2, curve.stroke == Stroke::Limit ? Qt::DashLine : Qt::SolidLine));
    graph.setScatterStyle(hasDots ? QCPScatterStyle(QCPScatterStyle::ssDisc, 5) : QCPScatterStyle());
    // A dense thin curve looks like a band, and antialiasing it would only be slow.
    graph.setAntialiased(!isThin || graph.dataCount() < graph.parentPlot()->width());
}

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

/// Ticks at round seconds, minutes or hours.
class RunTimeTicker : public QCPAxisTickerTime {
protected:
    double getTickStep(const QCPRange& range) override {
        return std::max(1.0, std::floor(QCPAxisTickerTime::getTickStep(range)));
    }
    QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/,
                         int /*precision*/) override {
        return clockText(std::round(tick));
    }
};

/// For a log scale. QCustomPlot's own marks only powers of ten, and a loss may never cross one.
class LogScaleTicker : public QCPAxisTicker {
protected:
    QVector<double> createTickVector(double step, const QCPRange& range) override {
        const double decades = std::log10(range.upper / range.lower);
        if (!std::isfinite(decades) || decades < 0.8) {
            return QCPAxisTicker::createTickVector(step, range);
        }
        const QVector<double> mantissas = decades < 2 ? QVector<double>{1, 2, 5} : QVector<double>{1};
        const auto stride = static_cast<int>(std::ceil(decades / 5));
        QVector<double> ticks;
        for (auto power = static_cast<int>(std::floor(std::log10(range.lower)));
             std::pow(10, power) <= range.upper; power += stride) {
            for (const double mantissa : mantissas) {
                ticks << mantissa * std::pow(10, power);
            }
        }
        return ticks;
    }
};

}  // namespace

CurvePlot::CurvePlot(const QString& emptyHint)
    : emptyHint_(new QCPItemText(this)), marker_(new QCPItemStraightLine(this)) {
    setAccessibleDescription(
        tr("Plus and minus zoom, Left and Right pan, Home shows all, and Enter tells the values in the "
           "middle."));
    setFocusPolicy(Qt::StrongFocus);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    // Qt strokes a thick, jagged polyline far more slowly than its segments one by one.
    setPlottingHint(QCP::phFastPolylines);
    setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    axisRect()->setRangeDrag(Qt::Horizontal);
    axisRect()->setRangeZoom(Qt::Horizontal);
    axisRect()->setMinimumMargins({36, 9, 16, 0});
    xAxis->setTicker(QSharedPointer<StepTicker>::create());
    xAxis->grid()->setVisible(false);
    for (QCPAxis* axis : {xAxis, yAxis}) {
        axis->setSubTicks(false);
        axis->setBasePen(Qt::NoPen);
        axis->setTickPen(Qt::NoPen);
    }
    emptyHint_->setText(emptyHint);
    emptyHint_->setFont(font());
    emptyHint_->setClipToAxisRect(false);
    emptyHint_->position->setType(QCPItemPosition::ptViewportRatio);
    emptyHint_->position->setCoords(0.5, 0.45);
    marker_->setLayer("overlay");  // It has a buffer of its own, so the marker moves without a replot.
    marker_->setVisible(false);
    setLogScale(false);
    connect(xAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this, &CurvePlot::zoomTo);
}

void CurvePlot::setCurves(CurveSet curves) {
    std::erase_if(curves.curves, [](const Curve& curve) { return curve.points.empty(); });
    if (curves.isOverTime != set_->isOverTime) {
        xAxis->setTicker(QSharedPointer<QCPAxisTicker>(
            curves.isOverTime ? static_cast<QCPAxisTicker*>(new RunTimeTicker) : new StepTicker));
        resetZoom();
    }
    set_ = std::make_shared<const CurveSet>(std::move(curves));
    redraw();
}

void CurvePlot::setLogScale(bool isLog) {
    isLog_ = isLog;
    yAxis->setScaleType(isLog ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    yAxis->setTicker(QSharedPointer<QCPAxisTicker>(isLog ? new LogScaleTicker : new QCPAxisTicker));
    yAxis->ticker()->setTickCount(4);
    redraw();
}

void CurvePlot::resetZoom() {
    zoomTo(wholeRange());
}

QCPRange CurvePlot::wholeRange() const {
    // The margins keep the dots at the edges whole.
    const double span = std::clamp(set_->end, 1.0, 1e15);
    return {-0.015 * span, 1.015 * span};
}

void CurvePlot::zoomTo(QCPRange range) {
    const QCPRange whole = wholeRange();
    if (range.size() < kNarrowestZoom) {
        range = {range.center() - kNarrowestZoom / 2, range.center() + kNarrowestZoom / 2};
    }
    const bool isZoomed = range.size() < 0.999 * whole.size();
    zoom_ = isZoomed ? std::optional(range.bounded(whole.lower, whole.upper)) : std::nullopt;
    redraw();
    emit zoomChanged(isZoomed);
}

void CurvePlot::redraw() {
    const QCPRange view = zoom_.value_or(wholeRange());
    const QSignalBlocker notAZoom(xAxis);
    xAxis->setRange(view);
    while (graphCount() > std::ssize(set_->curves)) {
        removeGraph(graphCount() - 1);
    }
    for (int i = 0; i < std::ssize(set_->curves); ++i) {
        const train::Series shown = train::decimate(set_->curves[i].points, view.lower, view.upper, width());
        QVector<QCPGraphData> points;
        for (size_t j = 0; j < shown.x.size(); ++j) {
            if (!isLog_ || shown.y[j] > 0) {
                points.append(QCPGraphData(shown.x[j], shown.y[j]));
            }
        }
        QCPGraph* line = i < graphCount() ? graph(i) : addGraph();
        line->data()->set(points, true);
        styleGraph(*line, set_->curves[i]);
    }
    fitValues();
    applyTheme();
    replot(rpQueuedReplot);
}

void CurvePlot::fitValues() {
    double low = INFINITY;
    double high = 0;
    double steadyHigh = 0;
    for (const bool takesLimits : {false, true}) {
        for (int i = 0; i < graphCount(); ++i) {
            const Curve::Stroke stroke = set_->curves[i].stroke;
            const bool isLimit = stroke == Curve::Stroke::Limit;
            for (const QCPGraphData& point : *graph(i)->data()) {
                if (isLimit == takesLimits && (!isLimit || limitFitsScale(point.value, high))) {
                    low = std::min(low, point.value);
                    high = std::max(high, point.value);
                    steadyHigh = std::max(steadyHigh, stroke == Curve::Stroke::Raw ? 0 : point.value);
                }
            }
        }
    }
    if (!zoom_ && !isLog_ && steadyHigh > low) {
        high = std::min(high, kMostRawExcess * steadyHigh);
    }
    if (high <= 0) {
        low = high = 1;
    }
    if (isLog_) {
        const double margin = std::pow(std::max(high / low, 2.0), 0.06);
        yAxis->setRange(low / margin, high * margin);
        return;
    }
    low = (zoom_ || !set_->startsAtZero) && low < high ? low : 0;
    yAxis->setRange(low - 0.04 * (high - low), high + 0.08 * (high - low));
}

void CurvePlot::applyTheme() {
    const Theme theme = Theme::current();
    const bool isEmpty = set_->curves.empty();
    setBackground(theme.surface);
    emptyHint_->setColor(theme.muted);
    emptyHint_->setVisible(isEmpty);
    marker_->setPen(QPen(theme.muted, 1, Qt::DotLine));
    legend->setBrush(theme.surface);
    legend->setBorderPen(theme.border);
    legend->setTextColor(theme.text);
    xAxis->setBasePen(hasFocus() ? QPen(theme.accent, 2) : QPen(Qt::NoPen));
    yAxis->grid()->setVisible(!isEmpty);
    yAxis->grid()->setPen(blend(theme.surface, theme.border, 0.7F));
    yAxis->grid()->setZeroLinePen(blend(theme.surface, theme.muted, 0.5F));
    for (QCPAxis* axis : {xAxis, yAxis}) {
        axis->setTickLabels(!isEmpty);
        axis->setTickLabelColor(theme.muted);
        axis->setLabelColor(theme.muted);
        axis->setLabelPadding(1);
    }
    xAxis->setLabel(isEmpty ? QString() : set_->isOverTime ? timeName_ : tr("Step"));
}

void CurvePlot::tellValuesAt(double x, const QPoint& onScreen) {
    const auto nearestX = [](const Curve& curve, double to) {
        return curve.points.x[train::nearestPoint(curve.points, to)];
    };
    const auto placeText = [this](double place) {
        return set_->isOverTime ? clockText(std::round(place)) : tr("step %1").arg(place, 0, 'f', 0);
    };
    std::optional<double> marked;
    for (const Curve& curve : set_->curves) {
        if (const double place = nearestX(curve, x);
            curve.stroke != Curve::Stroke::Limit &&
            (!marked || std::abs(place - x) < std::abs(*marked - x))) {
            marked = place;
        }
    }
    if (!marked) {
        return;
    }
    QString text = "<b>" + placeText(*marked).toHtmlEscaped() + "</b>";
    for (const Curve& curve : set_->curves) {
        const size_t index = train::nearestPoint(curve.points, *marked);
        const QString place = placeText(curve.points.x[index]);
        const double value = curve.points.y[index];
        QString row =
            curve.name + ' ' + (std::isfinite(value) ? QString::number(value, 'g', 4) : tr("not finite"));
        if (place != placeText(*marked) && curve.stroke != Curve::Stroke::Limit) {
            row += " (" + place + ')';
        }
        text +=
            QString("<br><span style='color:%1'>●</span> %2").arg(curve.colour.name(), row.toHtmlEscaped());
    }
    marker_->point1->setCoords(*marked, 1);
    marker_->point2->setCoords(*marked, 2);
    marker_->setVisible(true);
    marker_->layer()->replot();
    QToolTip::showText(onScreen, "<p style='white-space:pre'>" + text + "</p>", this);
}

void CurvePlot::hideValues() {
    if (marker_->visible()) {
        marker_->setVisible(false);
        marker_->layer()->replot();
        QToolTip::hideText();
    }
}

void CurvePlot::resizeEvent(QResizeEvent* event) {
    redraw();
    QCustomPlot::resizeEvent(event);
}

void CurvePlot::keyPressEvent(QKeyEvent* event) {
    const QCPRange view = xAxis->range();
    const double quarter = view.size() / 4;
    switch (event->key()) {
    case Qt::Key_Plus:
    case Qt::Key_Equal:
        return zoomTo({view.lower + quarter, view.upper - quarter});
    case Qt::Key_Minus:
        return zoomTo({view.lower - 2 * quarter, view.upper + 2 * quarter});
    case Qt::Key_Left:
        return zoomTo(view - quarter);
    case Qt::Key_Right:
        return zoomTo(view + quarter);
    case Qt::Key_Home:
        return resetZoom();
    case Qt::Key_Return:
    case Qt::Key_Enter:
        return tellValuesAt(view.center(), mapToGlobal(axisRect()->center()));
    default:
        QCustomPlot::keyPressEvent(event);
    }
}

void CurvePlot::mouseMoveEvent(QMouseEvent* event) {
    QCustomPlot::mouseMoveEvent(event);
    if (event->buttons() == Qt::NoButton && axisRect()->rect().contains(event->pos())) {
        tellValuesAt(xAxis->pixelToCoord(event->position().x()), event->globalPosition().toPoint());
    } else {
        hideValues();
    }
}

void CurvePlot::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
    resetZoom();
}

void CurvePlot::leaveEvent(QEvent* /*event*/) {
    hideValues();
}

void CurvePlot::focusInEvent(QFocusEvent* /*event*/) {
    redraw();
}

void CurvePlot::focusOutEvent(QFocusEvent* /*event*/) {
    hideValues();
    redraw();
}

}  // namespace wavtune
