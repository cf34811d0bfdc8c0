#pragma once

#include <optional>

#include "ui/base/theme.h"
#include "ui/pages/transcribe/utterance_table.h"
#include "ui/widgets/time_scroll_area.h"

namespace wavtune {

/// The whole recording's loudness over its utterances and a time axis. It decodes no audio, and draws only
/// what is in view.
class TimelineView : public TimeScrollArea {
    Q_OBJECT

public:
    explicit TimelineView(const UtteranceTable& utterances);

    /// Scrolls to bring the row into view.
    void setChosenRow(int row);
    void setPlayhead(double seconds);

signals:
    void timeChosen(double seconds);
    void boundaryMoved(int row, bool isStart, double seconds);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    struct Boundary {
        int row = 0;
        bool isStart = false;
        double seconds = 0;
    };

    double duration() const override { return utterances_.recording().transcript.duration; }
    double pixelsPerSecond() const override;
    void rescale(double factor) override;
    std::optional<Boundary> boundaryNear(double x) const;
    void paintUtterances(QPainter& painter, const QRect& lane, const Theme& theme) const;
    void paintLoudness(QPainter& painter, const QRect& lane, const Theme& theme) const;
    void paintAxis(QPainter& painter, const QRect& lane, const Theme& theme) const;

    const UtteranceTable& utterances_;
    double zoom_ = 20;  ///< pixels a second, unless the whole recording fits with more
    int chosenRow_ = -1;
    double playhead_ = 0;
    uint8_t loudest_ = 0;
    std::optional<Boundary> dragged_;
    double pressedX_ = 0;
};

}  // namespace wavtune
