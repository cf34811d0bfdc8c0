#include "ui/review/clip/waveform_view.h"

#include <algorithm>
#include <cmath>

#include <QApplication>
#include <QKeyEvent>
#include <QScrollBar>

#include "core/speech/audio/audio.h"

namespace wavtune {
namespace {

/// At this scale, speech at a usual pace leaves each word room for its label.
constexpr double kLeastPixelsPerSecond = 130;
/// At this scale, a frame of 20 ms has room for its letter.
constexpr double kLeastPixelsPerSecondOfLetters = 450;
constexpr double kMostZoom = 16;
constexpr double kZoomStep = 1.5;
/// Keeps silence from being magnified into noise.
constexpr float kLeastFullScale = 0.01F;
constexpr double kSecondsPerArrowKey = 0.5;

}  // namespace

ShownSound ShownSound::of(std::vector<float> samples) {
    float loudest = kLeastFullScale;
    for (const float sample : samples) {
        loudest = std::max(loudest, std::abs(sample));
    }
    return {std::make_shared<const std::vector<float>>(std::move(samples)), loudest};
}

WaveformView::WaveformView() {
    setObjectName("waveform");
    setAccessibleName(tr("Waveform and spectrogram of the chosen clip"));
    setAccessibleDescription(
        tr("Space plays and pauses. Left, Right and Home move the playhead. Plus and Minus zoom."));
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::TabFocus);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumHeight(8 * fontMetrics().height());
    viewport()->setCursor(Qt::PointingHandCursor);
    connect(horizontalScrollBar(), &QScrollBar::valueChanged, this, [this] { spectrum_ = {}; });
}

void WaveformView::setSound(ShownSound sound, const QString& hint) {
    sound_ = std::move(sound);
    hint_ = hint;
    zoom_ = 1;
    fitScrollBar();
    horizontalScrollBar()->setValue(0);
}

void WaveformView::setWords(std::vector<Word> words) {
    words_ = std::move(words);
    markWords({});
}

void WaveformView::markWords(std::vector<bool> isWrong) {
    isWrong_ = std::move(isWrong);
    isWrong_.resize(words_.size());
    viewport()->update();
}

void WaveformView::setPlayhead(double seconds, std::optional<TimeSpan> span) {
    span_ = span;
    const double x = xOf(seconds);
    if (seconds != std::exchange(playhead_, seconds) && (x < 0 || x > viewport()->width())) {
        horizontalScrollBar()->setValue(static_cast<int>(seconds * pixelsPerSecond()) -
                                        viewport()->width() / 20);
    }
    viewport()->update();
}

double WaveformView::duration() const {
    return sound_.samples ? static_cast<double>(sound_.samples->size()) / kSampleRate : 0;
}

double WaveformView::pixelsPerSecond() const {
    const double least = inside_ ? kLeastPixelsPerSecondOfLetters : kLeastPixelsPerSecond;
    return duration() > 0 ? zoom_ * std::max(least, viewport()->width() / duration()) : 1;
}

double WaveformView::xOf(double seconds) const {
    return std::clamp(seconds, 0.0, duration()) * pixelsPerSecond() - horizontalScrollBar()->value();
}

double WaveformView::secondsAt(double x) const {
    return std::clamp((x + horizontalScrollBar()->value()) / pixelsPerSecond(), 0.0, duration());
}

void WaveformView::fitScrollBar() {
    const int shown = viewport()->width();
    horizontalScrollBar()->setRange(0, std::max(0, qRound(duration() * pixelsPerSecond()) - shown));
    horizontalScrollBar()->setPageStep(shown);
    horizontalScrollBar()->setSingleStep(40);
    spectrum_ = {};
    viewport()->update();
}

void WaveformView::zoomBy(double factor, double anchorX) {
    const double anchor = secondsAt(anchorX);
    zoom_ = std::clamp(zoom_ * factor, 1.0, kMostZoom);
    fitScrollBar();
    horizontalScrollBar()->setValue(qRound(anchor * pixelsPerSecond() - anchorX));
}

void WaveformView::resizeEvent(QResizeEvent* /*event*/) {
    fitScrollBar();
}

void WaveformView::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton) {
        return;
    }
    if (const std::optional<size_t> word = labelAt(wordLabels(), event->position())) {
        emit spanRequested(spanOfWord(words_, *word, duration()));
        return;
    }
    if (const std::optional<size_t> word = labelAt(referenceLabels(), event->position())) {
        emit spanRequested(spanOfWord(referenceWords(), *word, duration()));
        return;
    }
    pressedAt_ = secondsAt(event->position().x());
    emit seekRequested(*pressedAt_);
}

void WaveformView::mouseMoveEvent(QMouseEvent* event) {
    const double x = event->position().x();
    if (pressedAt_ && (dragged_ || std::abs(x - xOf(*pressedAt_)) >= QApplication::startDragDistance())) {
        dragged_ = {std::min(*pressedAt_, secondsAt(x)), std::max(*pressedAt_, secondsAt(x))};
        viewport()->update();
    }
}

void WaveformView::mouseReleaseEvent(QMouseEvent* /*event*/) {
    pressedAt_.reset();
    if (const std::optional<TimeSpan> span = std::exchange(dragged_, std::nullopt)) {
        emit spanRequested(*span);
    }
}

void WaveformView::wheelEvent(QWheelEvent* event) {
    if (event->modifiers().testFlag(Qt::ControlModifier)) {
        zoomBy(std::pow(kZoomStep, event->angleDelta().y() / 120.0), event->position().x());
    } else {
        horizontalScrollBar()->setValue(horizontalScrollBar()->value() - event->angleDelta().x() -
                                        event->angleDelta().y());
    }
}

void WaveformView::keyPressEvent(QKeyEvent* event) {
    switch (event->key()) {
    case Qt::Key_Left:
        emit seekRequested(playhead_ - kSecondsPerArrowKey);
        break;
    case Qt::Key_Right:
        emit seekRequested(playhead_ + kSecondsPerArrowKey);
        break;
    case Qt::Key_Home:
        emit seekRequested(0);
        break;
    case Qt::Key_Plus:
    case Qt::Key_Equal:
        zoomBy(kZoomStep, xOf(playhead_));
        break;
    case Qt::Key_Minus:
        zoomBy(1 / kZoomStep, xOf(playhead_));
        break;
    default:
        QAbstractScrollArea::keyPressEvent(event);
    }
}

}  // namespace wavtune
