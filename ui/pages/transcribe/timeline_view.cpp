#include "ui/pages/transcribe/timeline_view.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>

#include "core/eval/transcript/segmentation.h"
#include "ui/widgets/controls.h"

namespace wavtune {
namespace {

constexpr double kMostTimelinePixelsPerSecond = 400;
constexpr double kBoundaryReachPixels = 5;
constexpr double kShownDecibels = 40;

}  // namespace

TimelineView::TimelineView(const UtteranceTable& utterances) : utterances_(utterances) {
    setNames(this, "timeline", tr("The whole recording"));
    setToolTip(tr("Click to go there, drag the edge of a line to move it, and Ctrl+scroll to zoom."));
    setFocusPolicy(Qt::NoFocus);
    setFixedHeight(5 * fontMetrics().height());
    viewport()->setMouseTracking(true);
    connect(&utterances, &UtteranceTable::dataChanged, viewport(), qOverload<>(&QWidget::update));
    connect(&utterances, &UtteranceTable::modelReset, this, [this] {
        const Json::binary_t& levels = utterances_.recording().draft.loudness;
        loudest_ = levels.empty() ? 0 : std::ranges::max(levels);
        dragged_.reset();
        TimeScrollArea::fitScrollBar();
    });
}

double TimelineView::pixelsPerSecond() const {
    return duration() > 0 ? std::max(zoom_, viewport()->width() / duration()) : zoom_;
}

void TimelineView::rescale(double factor) {
    zoom_ = std::min(pixelsPerSecond() * factor, kMostTimelinePixelsPerSecond);
}

void TimelineView::setChosenRow(int row) {
    chosenRow_ = row;
    const eval::Utterance& line = utterances_.utterances().at(row);
    if (xOf(line.start) < 0 || xOf(line.end) > viewport()->width()) {
        horizontalScrollBar()->setValue(qRound(line.start * pixelsPerSecond()) - viewport()->width() / 8);
    }
    viewport()->update();
}

void TimelineView::setPlayhead(double seconds) {
    playhead_ = seconds;
    viewport()->update();
}

std::optional<TimelineView::Boundary> TimelineView::boundaryNear(double x) const {
    std::optional<Boundary> nearest;
    double reach = kBoundaryReachPixels;
    const int middle = utterances_.rowAt(secondsAt(x));
    // Of two lines that touch, the chosen one is taken.
    for (const int row : {chosenRow_, middle, middle - 1, middle + 1}) {
        for (const bool isStart : {true, false}) {
            if (row < 0 || row >= utterances_.rowCount()) {
                continue;
            }
            const eval::Utterance& line = utterances_.utterances()[row];
            if (const double time = isStart ? line.start : line.end; std::abs(xOf(time) - x) < reach) {
                reach = std::abs(xOf(time) - x);
                nearest = {row, isStart, time};
            }
        }
    }
    return nearest;
}

void TimelineView::mousePressEvent(QMouseEvent* event) {
    pressedX_ = event->position().x();
    dragged_ = event->button() == Qt::LeftButton ? boundaryNear(pressedX_) : std::nullopt;
}

void TimelineView::mouseMoveEvent(QMouseEvent* event) {
    const double x = event->position().x();
    viewport()->setCursor(dragged_ || boundaryNear(x) ? Qt::SplitHCursor : Qt::PointingHandCursor);
    if (dragged_) {
        dragged_->seconds = secondsAt(x);
        viewport()->update();
    }
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event) {
    const double x = event->position().x();
    if (const std::optional<Boundary> boundary = std::exchange(dragged_, std::nullopt);
        boundary && std::abs(x - pressedX_) > 1 && boundary->row < utterances_.rowCount()) {
        emit boundaryMoved(boundary->row, boundary->isStart, secondsAt(x));
    } else if (event->button() == Qt::LeftButton) {
        emit timeChosen(secondsAt(x));
    }
    viewport()->update();
}

void TimelineView::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme = Theme::current();
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme.surface);
    const QRect lane = viewport()->rect().adjusted(0, 0, 0, -fontMetrics().height() - 2);
    paintUtterances(painter, lane, theme);
    paintLoudness(painter, lane, theme);
    paintAxis(painter, viewport()->rect().adjusted(0, lane.height(), 0, 0), theme);
    painter.fillRect(QRectF(xOf(dragged_ ? dragged_->seconds : playhead_) - 1, 0, 2, lane.height()),
                     theme.curve(1));
}

void TimelineView::paintUtterances(QPainter& painter, const QRect& lane, const Theme& theme) const {
    for (int row = std::max(0, utterances_.rowAt(secondsAt(0))); row < utterances_.rowCount(); ++row) {
        const eval::Utterance& line = utterances_.utterances()[row];
        const QRectF box(xOf(line.start), 0, xOf(line.end) - xOf(line.start), lane.height());
        if (box.left() > lane.width()) {
            break;
        }
        const QColor colour = line.isChecked() ? theme.good : theme.accent;
        painter.fillRect(box, blend(theme.surface, colour, row == chosenRow_ ? 0.35F : 0.12F));
        if (box.width() > 2 * kBoundaryReachPixels) {
            painter.fillRect(QRectF(box.left(), 0, 1, box.height()), colour);
            painter.fillRect(QRectF(box.right() - 1, 0, 1, box.height()), colour);
        }
    }
}

void TimelineView::paintLoudness(QPainter& painter, const QRect& lane, const Theme& theme) const {
    const Json::binary_t& levels = utterances_.recording().draft.loudness;
    const auto stepAt = [&](int x) { return static_cast<int64_t>(secondsAt(x) / eval::kLoudnessSeconds); };
    for (int x = 0; x < lane.width() && stepAt(x) < std::ssize(levels); ++x) {
        const int64_t end = std::clamp(stepAt(x + 1), stepAt(x) + 1, std::ssize(levels));
        const uint8_t level = *std::max_element(levels.begin() + stepAt(x), levels.begin() + end);
        const double share = std::max(0.0, 1 - (loudest_ - level) / kShownDecibels);
        const double height = std::max(1.0, share * share * (lane.height() - 4));
        painter.fillRect(QRectF(x, (lane.height() - height) / 2, 1, height), theme.muted);
    }
}

void TimelineView::paintAxis(QPainter& painter, const QRect& lane, const Theme& theme) const {
    const double room = 2.0 * fontMetrics().horizontalAdvance("0:00:00") / pixelsPerSecond();
    double tickSeconds = 3600;
    for (const double shorter : {1800, 600, 300, 60, 30, 10, 5, 2, 1}) {
        tickSeconds = shorter >= room ? shorter : tickSeconds;
    }
    painter.setPen(theme.muted);
    for (int tick = qFloor(secondsAt(0) / tickSeconds); tick * tickSeconds < secondsAt(lane.width());
         ++tick) {
        const int x = qRound(xOf(tick * tickSeconds));
        painter.fillRect(x, lane.top(), 1, 5, theme.muted);
        painter.drawText(x + 4, lane.bottom() - fontMetrics().descent(), clockText(tick * tickSeconds));
    }
}

}  // namespace wavtune
