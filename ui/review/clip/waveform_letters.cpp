#include <QHelpEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

#include "core/eval/analysis/clip_inside.h"
#include "ui/base/widgets.h"
#include "ui/review/clip/waveform_view.h"

namespace wavtune {
namespace {

QString shownLetter(const LetterChance& chance) {
    return chance.letter == " " ? "␣" : QString::fromStdString(chance.letter);
}

}  // namespace

void WaveformView::setInside(std::shared_ptr<const ClipInside> inside) {
    const double left = secondsAt(0);
    inside_ = std::move(inside);
    fitScrollBar();
    horizontalScrollBar()->setValue(qRound(left * pixelsPerSecond()));
}

const std::vector<Word>& WaveformView::referenceWords() const {
    static const std::vector<Word> none;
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
            const LetterChance& chance = frames[frame][rank];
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
    const auto describeWord = [&](const std::vector<Word>& words, const std::vector<QRectF>& labels,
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
        const LetterChance& chance = inside_->frames[frame][rank];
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
    return QAbstractScrollArea::viewportEvent(event);
}

}  // namespace wavtune
