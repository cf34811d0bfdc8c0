#pragma once

#include <optional>
#include <vector>

#include <QAbstractScrollArea>
#include <QImage>

#include "core/review/alignment.h"
#include "ui/audio/player.h"
#include "ui/base/theme.h"

namespace wavtune {

struct ShownSound {
    SharedSamples samples;
    float fullScale = 1;  ///< the amplitude that fills the view

    /// Reads every sample.
    static ShownSound of(std::vector<float> samples);
};

/// A clip's waveform and spectrogram over its words and a time axis. A clip too long for its words to be
/// legible scrolls, and only what is in view is ever computed.
class WaveformView : public QAbstractScrollArea {
    Q_OBJECT

public:
    WaveformView();

    /// Without samples, `hint` stands in their place.
    void setSound(ShownSound sound, const QString& hint = {});
    void setWords(std::vector<Word> words);
    /// For each word, whether it is an error.
    void markWords(std::vector<bool> isWrong);
    /// Scrolls to keep the playhead in view. `span` is the part being played, if not all.
    void setPlayhead(double seconds, std::optional<TimeSpan> span);

signals:
    void seekRequested(double seconds);
    void spanRequested(TimeSpan span);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Lanes {
        QRect wave;
        QRect spectrum;
        QRect words;
        QRect axis;
    };

    double duration() const;
    double pixelsPerSecond() const;
    double xOf(double seconds) const;
    double secondsAt(double x) const;
    Lanes lanes() const;
    /// Where the words' labels are, from the first up to the right edge.
    std::vector<QRectF> wordLabels() const;
    void fitScrollBar();
    void zoomBy(double factor, double anchorX);
    void paintWave(QPainter& painter, const QRect& lane, const Theme& theme) const;
    void paintSpectrum(QPainter& painter, const QRect& lane, const Theme& theme);
    void paintWords(QPainter& painter, const QRect& waveLane, const Theme& theme) const;
    void paintTimeAxis(QPainter& painter, const QRect& lane, const Theme& theme) const;

    ShownSound sound_;
    QString hint_;
    std::vector<Word> words_;
    std::vector<bool> isWrong_;
    double playhead_ = 0;
    double zoom_ = 1;
    std::optional<TimeSpan> span_;
    std::optional<double> pressedAt_;  ///< seconds
    std::optional<TimeSpan> dragged_;
    QImage spectrum_;  ///< of what is in view; null once that has changed
};

}  // namespace wavtune
