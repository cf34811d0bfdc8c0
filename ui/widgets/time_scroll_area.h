#pragma once

#include <QAbstractScrollArea>

namespace wavtune {

/// A view of some seconds of sound from left to right. The wheel scrolls it, and with Ctrl zooms it.
class TimeScrollArea : public QAbstractScrollArea {
public:
    TimeScrollArea();

    double xOf(double seconds) const;
    double secondsAt(double x) const;

protected:
    static constexpr double kZoomStep = 1.5;

    virtual double duration() const = 0;
    virtual double pixelsPerSecond() const = 0;
    /// Multiplies pixelsPerSecond, within the view's limits.
    virtual void rescale(double factor) = 0;

    /// Call it when the duration or the scale has changed.
    virtual void fitScrollBar();
    /// The time at `anchorX` stays there.
    void zoomBy(double factor, double anchorX);

    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
};

}  // namespace wavtune
