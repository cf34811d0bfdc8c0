#include "ui/widgets/time_scroll_area.h"

#include <algorithm>
#include <cmath>

#include <QScrollBar>
#include <QWheelEvent>

namespace wavtune {

TimeScrollArea::TimeScrollArea() {
    setFrameShape(QFrame::NoFrame);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
}

double TimeScrollArea::xOf(double seconds) const {
    return std::clamp(seconds, 0.0, duration()) * pixelsPerSecond() - horizontalScrollBar()->value();
}

double TimeScrollArea::secondsAt(double x) const {
    return std::clamp((x + horizontalScrollBar()->value()) / pixelsPerSecond(), 0.0, duration());
}

void TimeScrollArea::fitScrollBar() {
    const int shown = viewport()->width();
    horizontalScrollBar()->setRange(0, std::max(0, qRound(duration() * pixelsPerSecond()) - shown));
    horizontalScrollBar()->setPageStep(shown);
    horizontalScrollBar()->setSingleStep(40);
    viewport()->update();
}

void TimeScrollArea::zoomBy(double factor, double anchorX) {
    const double anchor = secondsAt(anchorX);
    rescale(factor);
    fitScrollBar();
    horizontalScrollBar()->setValue(qRound(anchor * pixelsPerSecond() - anchorX));
}

void TimeScrollArea::resizeEvent(QResizeEvent* /*event*/) {
    fitScrollBar();
}

void TimeScrollArea::wheelEvent(QWheelEvent* event) {
    if (event->modifiers().testFlag(Qt::ControlModifier)) {
        zoomBy(std::pow(kZoomStep, event->angleDelta().y() / 120.0), event->position().x());
    } else {
        horizontalScrollBar()->setValue(horizontalScrollBar()->value() - event->angleDelta().x() -
                                        event->angleDelta().y());
    }
}

}  // namespace wavtune
