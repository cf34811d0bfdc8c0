#include "ui/pages/data/histogram_view.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include "ui/base/theme.h"

namespace wavtune {

HistogramView::HistogramView() {
    setObjectName("histogram");
    setAccessibleName(tr("Lengths of the training clips"));
    setMinimumSize(120, 60);
}

void HistogramView::display(const Histogram& histogram) {
    histogram_ = histogram;
    QStringList bins;
    for (size_t bin = 0; bin < histogram_.counts.size(); ++bin) {
        if (histogram_.counts[bin] > 0) {
            bins << describeBin(bin);
        }
    }
    setAccessibleDescription(bins.join("; "));
    update();
}

double HistogramView::binPixels() const {
    return width() / static_cast<double>(histogram_.counts.size());
}

QString HistogramView::describeBin(size_t bin) const {
    const double from = static_cast<double>(bin) * histogram_.binWidth;
    return tr("%L1 to %L2 s: %L3").arg(from).arg(from + histogram_.binWidth).arg(histogram_.counts[bin]);
}

bool HistogramView::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip || histogram_.counts.empty()) {
        return QWidget::event(event);
    }
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto bin = static_cast<size_t>(std::max(0, help->x()) / binPixels());
    QToolTip::showText(help->globalPos(), describeBin(std::min(bin, histogram_.counts.size() - 1)), this);
    return true;
}

void HistogramView::paintEvent(QPaintEvent* /*event*/) {
    if (histogram_.counts.empty()) {
        return;
    }
    const Theme theme = Theme::current();
    const double floor = height() - fontMetrics().height() - 3;
    const auto tallest = static_cast<double>(std::ranges::max(histogram_.counts));
    QPainter painter(this);
    painter.fillRect(QRectF(0, floor, width(), 1), theme.border);
    painter.setPen(theme.muted);
    constexpr size_t kBinsPerTick = 5;
    for (size_t bin = 0; bin < histogram_.counts.size(); ++bin) {
        const double left = static_cast<double>(bin) * binPixels();
        if (const auto count = static_cast<double>(histogram_.counts[bin]); count > 0) {
            const double bar = std::max(2.0, floor * count / tallest);  // A lone outlier must show.
            painter.fillRect(QRectF(left, floor - bar, std::max(1.0, binPixels() - 1.5), bar), theme.accent);
        }
        const QString tick = tr("%L1 s").arg(static_cast<double>(bin) * histogram_.binWidth);
        const double tickWidth = fontMetrics().horizontalAdvance(tick);
        if (bin % kBinsPerTick == 0 && left + tickWidth / 2 < width()) {
            painter.fillRect(QRectF(left, floor, 1, 4), theme.muted);
            painter.drawText(QPointF(std::max(0.0, left - tickWidth / 2), height() - 1), tick);
        }
    }
}

}  // namespace wavtune
