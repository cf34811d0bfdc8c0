#pragma once

#include <memory>
#include <optional>

#include <qcustomplot.h>

#include "ui/widgets/curve.h"

namespace wavtune {

/// Curves that can be zoomed, panned and read off. It keeps every point and draws two per pixel column. The
/// vertical scale always fits what is in view.
class CurvePlot : public QCustomPlot {
    Q_OBJECT

public:
    /// `emptyHint` is shown instead of the plot while it has no points.
    explicit CurvePlot(const QString& emptyHint);

    void setCurves(CurveSet curves);
    /// A curve set is immutable, so another thread may read it.
    std::shared_ptr<const CurveSet> curves() const { return set_; }

    /// What the horizontal axis is called while it shows seconds.
    void setTimeName(const QString& name) { timeName_ = name; }
    void setLogScale(bool isLog);
    void resetZoom();

signals:
    void zoomChanged(bool isZoomed);

protected:
    void resizeEvent(QResizeEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    QCPRange wholeRange() const;
    void zoomTo(QCPRange range);
    void redraw();
    void fitValues();
    void applyTheme();
    /// Marks the point nearest to `x`, and lists each curve's value there.
    void tellValuesAt(double x, const QPoint& onScreen);
    void hideValues();

    std::shared_ptr<const CurveSet> set_ = std::make_shared<CurveSet>();
    std::optional<QCPRange> zoom_;
    bool isLog_ = false;
    QString timeName_ = tr("Running time");
    QCPItemText* emptyHint_;
    QCPItemStraightLine* marker_;
};

}  // namespace wavtune
