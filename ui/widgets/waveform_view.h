#pragma once

#include <optional>
#include <vector>

#include <QImage>

#include "core/eval/analysis/evaluation.h"
#include "core/eval/review/alignment.h"
#include "ui/audio/player.h"
#include "ui/base/theme.h"
#include "ui/widgets/time_scroll_area.h"

namespace wavtune {

struct ShownSound {
    SharedSamples samples;
    float fullScale = 1;  ///< the amplitude that fills the view

    /// Reads every sample.
    static ShownSound of(std::vector<float> samples);
};

/// A clip's waveform and spectrogram over its words and a time axis. A clip too long for its words to be
/// legible scrolls, and only what is in view is ever computed.
class WaveformView : public TimeScrollArea {
    Q_OBJECT

public:
    WaveformView();

    /// Without samples, `hint` is shown instead.
    void setSound(ShownSound sound, const QString& hint = {});
    /// Where the sound starts in its recording, for the time axis.
    void setOrigin(double seconds) { origin_ = seconds; }
    void setWords(std::vector<speech::Word> words);
    /// For each word, whether it is an error.
    void markWords(std::vector<bool> isWrong);
    /// Shows each frame's letters, and the reference's words above the predicted ones. Null hides them.
    void setInside(std::shared_ptr<const eval::ClipInside> inside);
    /// Where the words' labels are, from the first up to the right edge.
    std::vector<QRectF> wordLabels() const;
    std::vector<QRectF> referenceLabels() const;
    /// The tooltip's text at a point.
    QString describePoint(const QPointF& point) const;
    /// Scrolls to keep the playhead in view. `span` is the part being played, if not all.
    void setPlayhead(double seconds, std::optional<eval::TimeSpan> span);

signals:
    void seekRequested(double seconds);
    void spanRequested(eval::TimeSpan span);

protected:
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Lanes {
        QRect wave;
        QRect spectrum;
        QRect letters;
        QRect words;
        QRect axis;
    };

    double duration() const override;
    double pixelsPerSecond() const override;
    void rescale(double factor) override;
    void fitScrollBar() override;
    Lanes lanes() const;
    const std::vector<speech::Word>& referenceWords() const;
    std::vector<QRectF> labelsOf(const std::vector<speech::Word>& words, const QRect& lane, int rows) const;
    static std::optional<size_t> labelAt(const std::vector<QRectF>& labels, const QPointF& point);
    void paintWave(QPainter& painter, const QRect& lane, const Theme& theme) const;
    void paintSpectrum(QPainter& painter, const QRect& lane, const Theme& theme);
    void paintLetters(QPainter& painter, const QRect& lane, const Theme& theme) const;
    void paintLabel(QPainter& painter, const QRectF& box, const speech::Word& word, const QColor& colour,
                    bool isWrong, const Theme& theme) const;
    void paintWords(QPainter& painter, const QRect& waveLane, const Theme& theme) const;
    void paintTimeAxis(QPainter& painter, const QRect& lane, const Theme& theme) const;

    ShownSound sound_;
    QString hint_;
    std::vector<speech::Word> words_;
    std::vector<bool> isWrong_;
    std::shared_ptr<const eval::ClipInside> inside_;
    double origin_ = 0;
    double playhead_ = 0;
    double zoom_ = 1;
    std::optional<eval::TimeSpan> span_;
    std::optional<double> pressedAt_;  ///< seconds
    std::optional<eval::TimeSpan> dragged_;
    QImage spectrum_;  ///< of what is in view; null once that has changed
};

}  // namespace wavtune
