#include "ui/review/waveform_view.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QtMath>

#include "core/audio/audio.h"

namespace wavtune {
namespace {

/// At this scale, speech at a usual pace leaves each word room for its label.
constexpr double kLeastPixelsPerSecond = 130;
/// Keeps silence from being magnified into noise.
constexpr float kLeastFullScale = 0.01F;
constexpr double kSecondsPerArrowKey = 0.5;

}  // namespace

WaveformView::WaveformView() {
    setObjectName("waveform");
    setAccessibleName(tr("Waveform of the chosen clip"));
    setAccessibleDescription(tr("Space plays and pauses. Left, Right and Home move the playhead."));
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumHeight(8 * fontMetrics().height());
    viewport()->setCursor(Qt::PointingHandCursor);
}

void WaveformView::setSamples(SharedSamples samples, const QString& hint) {
    samples_ = std::move(samples);
    hint_ = hint;
    loudest_ = kLeastFullScale;
    if (samples_) {
        for (const float sample : *samples_) {
            loudest_ = std::max(loudest_, std::abs(sample));
        }
    }
    fitScrollBar();
    horizontalScrollBar()->setValue(0);
    viewport()->update();
}

void WaveformView::setWords(std::vector<Word> words) {
    words_ = std::move(words);
    std::erase_if(words_, [](const Word& word) { return !std::isfinite(word.start + word.end); });
    viewport()->update();
}

void WaveformView::setPlayhead(double seconds) {
    if (seconds == std::exchange(playhead_, seconds)) {
        return;
    }
    if (const double x = xOf(seconds); x < 0 || x > viewport()->width()) {
        horizontalScrollBar()->setValue(static_cast<int>(seconds * pixelsPerSecond()) -
                                        viewport()->width() / 20);
    }
    viewport()->update();
}

double WaveformView::duration() const {
    return samples_ ? static_cast<double>(samples_->size()) / kSampleRate : 0;
}

double WaveformView::pixelsPerSecond() const {
    return duration() > 0 ? std::max(kLeastPixelsPerSecond, viewport()->width() / duration()) : 1;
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
}

void WaveformView::resizeEvent(QResizeEvent* /*event*/) {
    fitScrollBar();
}

void WaveformView::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton) {
        emit seekRequested(secondsAt(event->position().x()));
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
    default:
        QAbstractScrollArea::keyPressEvent(event);
    }
}

void WaveformView::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme = Theme::current();
    const QRect all = viewport()->rect();
    QPainter painter(viewport());
    painter.fillRect(all, theme.surface);
    if (duration() == 0) {
        painter.setPen(theme.muted);
        painter.drawText(all, Qt::AlignCenter | Qt::TextWordWrap, hint_);
        return;
    }
    const int line = fontMetrics().height();
    const QRect axis(0, all.height() - line - 4, all.width(), line + 4);
    const QRect words(0, axis.top() - 2 * line - 8, all.width(), 2 * line + 8);
    paintWords(painter, words, theme);
    paintWave(painter, QRect(0, 2, all.width(), words.top() - 6), theme);
    paintTimeAxis(painter, axis, theme);
    painter.fillRect(QRectF(xOf(playhead_) - 1, 0, hasFocus() ? 3 : 2, words.top()), theme.curve(1));
}

void WaveformView::paintWave(QPainter& painter, const QRect& lane, const Theme& theme) const {
    const auto sampleAt = [this](int x) {
        return samples_->begin() +
               std::min<int64_t>(std::lround(secondsAt(x) * kSampleRate), std::ssize(*samples_));
    };
    const double middle = lane.center().y();
    const double scale = lane.height() / (2.0 * loudest_);
    const QColor ahead = blend(theme.surface, theme.accent, 0.6F);
    for (int x = 0; x < lane.width(); ++x) {
        if (const auto first = sampleAt(x), last = sampleAt(x + 1); first < last) {
            const auto [low, high] = std::minmax_element(first, last);
            painter.fillRect(QRectF(x, middle - *high * scale, 1, std::max(1.0, (*high - *low) * scale)),
                             x < xOf(playhead_) ? theme.accent : ahead);
        }
    }
}

void WaveformView::paintWords(QPainter& painter, const QRect& lane, const Theme& theme) const {
    constexpr double kPadding = 3;
    const double rowHeight = lane.height() / 2.0;
    std::array<double, 2> rowEnds = {xOf(0), xOf(0)};
    for (const Word& word : words_) {
        const QString text = QString::fromStdString(word.text);
        const double left = xOf(word.start);
        const double spoken = std::max(2.0, xOf(word.end) - left);
        const double labelWidth = std::max(spoken, fontMetrics().horizontalAdvance(text) + 2 * kPadding);
        if (left > lane.width()) {
            break;
        }
        // A label that would run into the one before it drops to the second row.
        const double labelLeft = std::min(left, xOf(duration()) - labelWidth);
        const size_t row = labelLeft < rowEnds[0] && rowEnds[1] < rowEnds[0] ? 1 : 0;
        rowEnds[row] = labelLeft + labelWidth + 1;

        const bool isCurrent = playhead_ >= word.start && playhead_ < word.end;
        const QRectF label(labelLeft, lane.top() + static_cast<double>(row) * rowHeight, labelWidth,
                           rowHeight - 1);
        painter.fillRect(QRectF(left, 0, spoken, lane.top()),
                         blend(theme.surface, theme.accent, isCurrent ? 0.16F : 0.05F));
        painter.save();
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(Qt::NoPen);
        painter.setBrush(isCurrent ? theme.accent : blend(theme.surface, theme.accent, 0.14F));
        painter.drawRoundedRect(label, 4, 4);
        painter.setPen(isCurrent ? theme.surface : theme.text);
        painter.drawText(label, Qt::AlignCenter, text);
        painter.restore();
    }
}

void WaveformView::paintTimeAxis(QPainter& painter, const QRect& lane, const Theme& theme) const {
    const double scale = pixelsPerSecond();
    const double tickSeconds = scale > 800 ? 0.1 : scale > 400 ? 0.2 : scale > 170 ? 0.5 : 1;
    painter.fillRect(lane.left(), lane.top(), lane.width(), 1, theme.border);
    painter.setPen(theme.muted);
    for (int tick = qFloor(secondsAt(0) / tickSeconds); tick * tickSeconds < secondsAt(lane.width());
         ++tick) {
        const int x = qRound(xOf(tick * tickSeconds));
        const QString text = tr("%1 s").arg(tick * tickSeconds);
        painter.fillRect(x, lane.top(), 1, 5, theme.muted);
        if (x + 4 + fontMetrics().horizontalAdvance(text) <= lane.width()) {
            painter.drawText(x + 4, lane.bottom() - fontMetrics().descent(), text);
        }
    }
}

}  // namespace wavtune
