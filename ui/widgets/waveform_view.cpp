#include "ui/widgets/waveform_view.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <QApplication>
#include <QHelpEvent>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>
#include <QtMath>

#include "core/eval/review/spectrogram.h"
#include "core/speech/audio/audio.h"
#include "ui/widgets/controls.h"

namespace wavtune {
namespace {

/// At this scale, speech at a usual pace leaves each word room for its label.
constexpr double kLeastPixelsPerSecond = 130;
/// At this scale, a frame of 20 ms has room for its letter.
constexpr double kLeastPixelsPerSecondOfLetters = 450;
constexpr double kMostZoom = 16;
/// Keeps silence from being magnified into noise.
constexpr float kLeastFullScale = 0.01F;
constexpr double kSecondsPerArrowKey = 0.5;

/// Runs from the background colour to the text colour, so that louder means more contrast in either theme.
QList<QRgb> spectrumColours(const Theme& theme) {
    QList<QRgb> colours;
    for (int level = 0; level < 256; ++level) {
        const float share = std::pow(static_cast<float>(level) / 255, 1.3F) * 2.4F;
        colours << (share < 1 ? blend(theme.surface, theme.accent, share)
                              : blend(theme.accent, theme.text, std::min(1.0F, share - 1)))
                       .rgb();
    }
    return colours;
}

QString shownLetter(const eval::LetterChance& chance) {
    return chance.letter == " " ? "␣" : QString::fromStdString(chance.letter);
}

}  // namespace

ShownSound ShownSound::of(std::vector<float> samples) {
    float loudest = kLeastFullScale;
    for (const float sample : samples) {
        loudest = std::max(loudest, std::abs(sample));
    }
    return {std::make_shared<const std::vector<float>>(std::move(samples)), loudest};
}

WaveformView::WaveformView() {
    setNames(this, "waveform", tr("Waveform and spectrogram of the chosen clip"));
    setAccessibleDescription(
        tr("Space plays and pauses. Left, Right and Home move the playhead. Plus and Minus zoom."));
    setFocusPolicy(Qt::TabFocus);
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

void WaveformView::setWords(std::vector<speech::Word> words) {
    words_ = std::move(words);
    markWords({});
}

void WaveformView::markWords(std::vector<bool> isWrong) {
    isWrong_ = std::move(isWrong);
    isWrong_.resize(words_.size());
    viewport()->update();
}

void WaveformView::setPlayhead(double seconds, std::optional<eval::TimeSpan> span) {
    span_ = span;
    const double x = xOf(seconds);
    if (seconds != std::exchange(playhead_, seconds) && (x < 0 || x > viewport()->width())) {
        horizontalScrollBar()->setValue(static_cast<int>(seconds * pixelsPerSecond()) -
                                        viewport()->width() / 20);
    }
    viewport()->update();
}

double WaveformView::duration() const {
    return sound_.samples ? static_cast<double>(sound_.samples->size()) / speech::kSampleRate : 0;
}

double WaveformView::pixelsPerSecond() const {
    const double least = inside_ ? kLeastPixelsPerSecondOfLetters : kLeastPixelsPerSecond;
    return duration() > 0 ? zoom_ * std::max(least, viewport()->width() / duration()) : 1;
}

void WaveformView::rescale(double factor) {
    zoom_ = std::clamp(zoom_ * factor, 1.0, kMostZoom);
}

void WaveformView::fitScrollBar() {
    TimeScrollArea::fitScrollBar();
    spectrum_ = {};
}

void WaveformView::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton) {
        return;
    }
    if (const std::optional<size_t> word = labelAt(wordLabels(), event->position())) {
        emit spanRequested(eval::spanOfWord(words_, *word, duration()));
        return;
    }
    if (const std::optional<size_t> word = labelAt(referenceLabels(), event->position())) {
        emit spanRequested(eval::spanOfWord(referenceWords(), *word, duration()));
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
    if (const std::optional<eval::TimeSpan> span = std::exchange(dragged_, std::nullopt)) {
        emit spanRequested(*span);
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
        TimeScrollArea::keyPressEvent(event);
    }
}

WaveformView::Lanes WaveformView::lanes() const {
    const int width = viewport()->width();
    const int line = fontMetrics().height();
    const QRect axis(0, viewport()->height() - line - 2, width, line + 2);
    const QRect words(0, axis.top() - 2 * line - 6, width, 2 * line + 6);
    const int waveHeight = words.top() / (inside_ ? 4 : 3);
    // Letters take the spectrogram's place, unless there is room for both.
    const int room = words.top() - waveHeight - 4;
    const int letterHeight = !inside_ ? 0 : room < 10 * line ? room : room / 2;
    const QRect spectrum(0, waveHeight + 2, width, room - letterHeight);
    return {
        {0, 0, width, waveHeight}, spectrum, {0, spectrum.bottom() + 1, width, letterHeight}, words, axis};
}

std::vector<QRectF> WaveformView::wordLabels() const {
    const QRect lane = lanes().words;
    return referenceWords().empty() ? labelsOf(words_, lane, 2)
                                    : labelsOf(words_, lane.adjusted(0, lane.height() / 2, 0, 0), 1);
}

std::vector<QRectF> WaveformView::referenceLabels() const {
    const QRect lane = lanes().words;
    return labelsOf(referenceWords(), lane.adjusted(0, 0, 0, -lane.height() / 2), 1);
}

std::optional<size_t> WaveformView::labelAt(const std::vector<QRectF>& labels, const QPointF& point) {
    for (size_t word = labels.size(); word-- > 0;) {  // A later label covers an earlier one.
        if (labels[word].contains(point)) {
            return word;
        }
    }
    return std::nullopt;
}

std::vector<QRectF> WaveformView::labelsOf(const std::vector<speech::Word>& words, const QRect& lane,
                                           int rows) const {
    constexpr double kPadding = 3;
    const double rowHeight = static_cast<double>(lane.height()) / rows;
    std::array<double, 2> rowEnds = {xOf(0), xOf(0)};
    std::vector<QRectF> labels;
    for (const speech::Word& word : words) {
        const double left = xOf(word.start);
        if (left > lane.width() || duration() == 0) {
            break;
        }
        // Measuring is slow, and a long clip has thousands of words that are far out of view.
        const int textWidth =
            left < -lane.width() ? 0 : fontMetrics().horizontalAdvance(QString::fromStdString(word.text));
        const double labelWidth = std::max(xOf(word.end) - left, textWidth + 2 * kPadding);
        // A label that would run into the one before it drops to the second row.
        const double labelLeft = std::min(left, xOf(duration()) - labelWidth);
        const size_t row = rows > 1 && labelLeft < rowEnds[0] && rowEnds[1] < rowEnds[0] ? 1 : 0;
        rowEnds[row] = labelLeft + labelWidth + 1;
        labels.emplace_back(labelLeft, lane.top() + static_cast<double>(row) * rowHeight, labelWidth,
                            rowHeight - 1);
    }
    return labels;
}

void WaveformView::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme = Theme::current();
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme.surface);
    if (duration() == 0) {
        painter.setPen(theme.muted);
        painter.drawText(viewport()->rect(), Qt::AlignCenter | Qt::TextWordWrap, hint_);
        return;
    }
    const auto [wave, spectrum, letters, words, axis] = lanes();
    paintWords(painter, wave, theme);
    paintWave(painter, wave, theme);
    if (!spectrum.isEmpty()) {
        paintSpectrum(painter, spectrum, theme);
    }
    if (inside_) {
        paintLetters(painter, letters, theme);
    }
    paintTimeAxis(painter, axis, theme);
    if (const std::optional<eval::TimeSpan> span = dragged_ ? dragged_ : span_) {
        QColor veil = theme.curve(1);
        veil.setAlphaF(0.2F);
        painter.fillRect(QRectF(xOf(span->start), 0, xOf(span->end) - xOf(span->start), words.top()), veil);
    }
    painter.fillRect(QRectF(xOf(playhead_) - 1, 0, hasFocus() ? 4 : 2, words.top()), theme.curve(1));
}

void WaveformView::paintWave(QPainter& painter, const QRect& lane, const Theme& theme) const {
    const auto sampleAt = [this](int x) {
        return sound_.samples->begin() + std::min<int64_t>(std::lround(secondsAt(x) * speech::kSampleRate),
                                                           std::ssize(*sound_.samples));
    };
    const double middle = lane.center().y();
    const double scale = lane.height() / (2.0 * sound_.fullScale);
    const QColor ahead = blend(theme.surface, theme.accent, 0.6F);
    for (int x = 0; x < lane.width(); ++x) {
        if (const auto first = sampleAt(x), last = sampleAt(x + 1); first < last) {
            const auto [low, high] = std::minmax_element(first, last);
            painter.fillRect(QRectF(x, middle - *high * scale, 1, std::max(1.0, (*high - *low) * scale)),
                             x < xOf(playhead_) ? theme.accent : ahead);
        }
    }
}

void WaveformView::paintSpectrum(QPainter& painter, const QRect& lane, const Theme& theme) {
    if (spectrum_.isNull()) {
        const std::vector<uint8_t> levels = eval::spectrogramOf(
            *sound_.samples, secondsAt(0), 1 / pixelsPerSecond(), lane.width(), sound_.fullScale);
        spectrum_ = QImage(lane.width(), eval::kSpectrogramBands, QImage::Format_Indexed8);
        for (int band = 0; band < spectrum_.height(); ++band) {
            uchar* row = spectrum_.scanLine(eval::kSpectrogramBands - 1 - band);
            for (int x = 0; x < lane.width(); ++x) {
                row[x] = levels[x * eval::kSpectrogramBands + band];
            }
        }
    }
    spectrum_.setColorTable(spectrumColours(theme));
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.drawImage(lane, spectrum_);
    const QString top = tr("%1 kHz").arg(speech::kSampleRate / 2000);
    const QRect label = painter.boundingRect(lane, Qt::AlignTop | Qt::AlignRight, top).adjusted(-4, 0, 0, 0);
    painter.fillRect(label, theme.surface);
    painter.setPen(theme.muted);
    painter.drawText(label, Qt::AlignRight, top);
    painter.fillRect(lane.left(), lane.top(), lane.width(), 1, theme.border);
}

void WaveformView::paintLabel(QPainter& painter, const QRectF& box, const speech::Word& word,
                              const QColor& colour, bool isWrong, const Theme& theme) const {
    const bool isCurrent = playhead_ >= word.start && playhead_ < word.end;
    // The confidence is cubed, because most values are near 1.
    const auto sureness = static_cast<float>(std::pow(std::fmin(std::fmax(word.confidence, 0), 1), 3));
    painter.setPen(isWrong ? QPen(colour, 1, Qt::DashLine) : QPen(blend(theme.surface, colour, 0.3F)));
    painter.setBrush(isCurrent ? colour : blend(theme.surface, colour, 0.3F * sureness));
    painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4);
    painter.setPen(isCurrent ? theme.surface : theme.text);
    painter.drawText(box, Qt::AlignCenter | Qt::TextDontClip, QString::fromStdString(word.text));
}

void WaveformView::paintWords(QPainter& painter, const QRect& waveLane, const Theme& theme) const {
    const std::vector<QRectF> labels = wordLabels();
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    for (size_t i = 0; i < labels.size(); ++i) {
        if (labels[i].right() < 0) {
            continue;
        }
        const speech::Word& word = words_[i];
        const bool isCurrent = playhead_ >= word.start && playhead_ < word.end;
        const QColor colour = isWrong_[i] ? theme.error : theme.accent;
        painter.fillRect(QRectF(xOf(word.start), 0, xOf(word.end) - xOf(word.start), waveLane.height()),
                         blend(theme.surface, colour, isCurrent ? 0.2F : 0.06F));
        paintLabel(painter, labels[i], word, colour, isWrong_[i], theme);
    }
    const std::vector<QRectF> references = referenceLabels();
    for (size_t i = 0; i < references.size(); ++i) {
        if (references[i].right() >= 0) {
            paintLabel(painter, references[i], referenceWords()[i], theme.good, false, theme);
        }
    }
    painter.restore();
}

void WaveformView::paintTimeAxis(QPainter& painter, const QRect& lane, const Theme& theme) const {
    const double scale = pixelsPerSecond();
    const double tickSeconds = scale > 800 ? 0.1 : scale > 400 ? 0.2 : scale > 170 ? 0.5 : 1;
    painter.fillRect(lane.left(), lane.top(), lane.width(), 1, theme.border);
    painter.setPen(theme.muted);
    for (int tick = qCeil((origin_ + secondsAt(0)) / tickSeconds);
         tick * tickSeconds < origin_ + secondsAt(lane.width()); ++tick) {
        const int x = qRound(xOf(tick * tickSeconds - origin_));
        const QString text =
            origin_ > 0 ? fineClockText(tick * tickSeconds) : tr("%1 s").arg(tick * tickSeconds);
        painter.fillRect(x, lane.top(), 1, 5, theme.muted);
        if (x + 4 + fontMetrics().horizontalAdvance(text) <= lane.width()) {
            painter.drawText(x + 4, lane.bottom() - fontMetrics().descent(), text);
        }
    }
}

void WaveformView::setInside(std::shared_ptr<const eval::ClipInside> inside) {
    const double left = secondsAt(0);
    inside_ = std::move(inside);
    fitScrollBar();
    horizontalScrollBar()->setValue(qRound(left * pixelsPerSecond()));
}

const std::vector<speech::Word>& WaveformView::referenceWords() const {
    static const std::vector<speech::Word> none;
    return inside_ ? inside_->referenceWords : none;
}

void WaveformView::paintLetters(QPainter& painter, const QRect& lane, const Theme& theme) const {
    const double step = inside_->secondsPerFrame;
    const auto& frames = inside_->frames;
    const int line = fontMetrics().height();
    // The likeliest letter is named above its bar, where there is always room.
    const QRectF bars = lane.adjusted(0, line + 2, 0, 0);
    painter.fillRect(lane.left(), lane.top(), lane.width(), 1, theme.border);
    painter.fillRect(lane.left(), lane.bottom(), lane.width(), 1, theme.border);
    for (auto frame = static_cast<size_t>(secondsAt(0) / step); frame < frames.size(); ++frame) {
        const double start = static_cast<double>(frame) * step;
        if (start > secondsAt(lane.width())) {
            break;
        }
        QRectF bar(xOf(start), bars.bottom(), xOf(start + step) - xOf(start) - 1, 0);
        for (size_t rank = 0; rank < frames[frame].size(); ++rank) {
            const eval::LetterChance& chance = frames[frame][rank];
            bar.setBottom(bar.top());
            bar.setTop(bar.bottom() - chance.probability * bars.height());
            const QColor colour = chance.letter == " " ? theme.muted : theme.curve(rank);
            painter.fillRect(bar.adjusted(0, 0.5, 0, 0), blend(theme.surface, colour, 0.4F));
            const bool goesOn = rank == 0 && frame > 0 && !frames[frame - 1].empty() &&
                                frames[frame - 1].front().letter == chance.letter;
            if (!goesOn && (rank == 0 || bar.height() >= 0.6 * line)) {
                painter.setPen(rank == 0 && chance.probability < 0.5 ? theme.muted : theme.text);
                painter.drawText(rank == 0 ? QRectF(bar.left(), lane.top() + 1, bar.width(), line) : bar,
                                 Qt::AlignCenter | Qt::TextDontClip, shownLetter(chance));
            }
        }
    }
}

QString WaveformView::describePoint(const QPointF& point) const {
    const auto describeWord = [&](const std::vector<speech::Word>& words, const std::vector<QRectF>& labels,
                                  const QString& format) {
        const std::optional<size_t> word = labelAt(labels, point);
        return word ? format.arg(QString::fromStdString(words[*word].text),
                                 percentText(words[*word].confidence))
                    : QString();
    };
    if (!inside_ || !lanes().letters.contains(point.toPoint())) {
        return describeWord(words_, wordLabels(), tr("Predicted: %1, with confidence %2")) +
               describeWord(referenceWords(), referenceLabels(),
                            tr("In the reference: %1, with confidence %2"));
    }
    const auto frame = static_cast<size_t>(secondsAt(point.x()) / inside_->secondsPerFrame);
    QStringList parts = {tr("%1 s").arg(static_cast<double>(frame) * inside_->secondsPerFrame, 0, 'f', 2)};
    for (size_t rank = 0; frame < inside_->frames.size() && rank < inside_->frames[frame].size(); ++rank) {
        const eval::LetterChance& chance = inside_->frames[frame][rank];
        parts << shownLetter(chance) + ' ' + percentText(chance.probability);
    }
    return dotted(parts.size() == 1 ? parts << tr("blank") : parts);
}

bool WaveformView::viewportEvent(QEvent* event) {
    if (event->type() == QEvent::ToolTip && duration() > 0) {
        const auto* help = static_cast<QHelpEvent*>(event);
        const QString text = describePoint(help->pos());
        QToolTip::showText(help->globalPos(), text.isEmpty() ? text : plainToolTip(text), viewport());
        return true;
    }
    return TimeScrollArea::viewportEvent(event);
}

}  // namespace wavtune
