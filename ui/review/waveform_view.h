#pragma once

#include <vector>

#include <QAbstractScrollArea>

#include "core/text/greedy_decoder.h"
#include "ui/audio/player.h"
#include "ui/base/theme.h"

namespace wavtune {

/// A clip's waveform over its words and a time axis. A clip too long for its words to be legible scrolls.
class WaveformView : public QAbstractScrollArea {
    Q_OBJECT

public:
    WaveformView();

    /// With null `samples`, `hint` stands in their place.
    void setSamples(SharedSamples samples, const QString& hint = {});
    void setWords(std::vector<Word> words);
    /// Scrolls to keep the playhead in view.
    void setPlayhead(double seconds);

signals:
    void seekRequested(double seconds);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    double duration() const;
    double pixelsPerSecond() const;
    double xOf(double seconds) const;
    double secondsAt(double x) const;
    void fitScrollBar();
    void paintWave(QPainter& painter, const QRect& lane, const Theme& theme) const;
    void paintWords(QPainter& painter, const QRect& lane, const Theme& theme) const;
    void paintTimeAxis(QPainter& painter, const QRect& lane, const Theme& theme) const;

    SharedSamples samples_;
    float loudest_ = 1;
    QString hint_;
    std::vector<Word> words_;
    double playhead_ = 0;
};

}  // namespace wavtune
