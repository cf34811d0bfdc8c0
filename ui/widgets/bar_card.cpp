#include "ui/widgets/bar_card.h"

#include <algorithm>
#include <cmath>

#include <QHelpEvent>
#include <QPainter>
#include <QPainterPath>
#include <QToolTip>

#include "ui/base/theme.h"

namespace wavtune {
namespace {

QString describeBar(const DeviceBar& bar) {
    QStringList parts;
    for (const BarPart& part : bar.parts) {
        parts << part.kind.text + ' ' + part.sizeText;
    }
    return QString("%1: %2 (%3)").arg(bar.device, bar.amount, parts.join(", "));
}

}  // namespace

class BarView : public QWidget {
public:
    explicit BarView(QString emptyHint) : emptyHint_(std::move(emptyHint)) {
        setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    }

    void setBars(BarSet bars) {
        set_ = std::move(bars);
        QStringList spoken;
        std::ranges::transform(set_.bars, std::back_inserter(spoken), describeBar);
        setAccessibleDescription(spoken.join("; "));
        update();
    }

protected:
    bool event(QEvent* event) override {
        if (event->type() != QEvent::ToolTip) {
            return QWidget::event(event);
        }
        const auto* help = static_cast<QHelpEvent*>(event);
        for (size_t i = 0; i < set_.bars.size(); ++i) {
            if (rowOf(i).contains(help->pos())) {
                QToolTip::showText(help->globalPos(), plainToolTip(describeBar(set_.bars[i])), this,
                                   rowOf(i).toRect());
            }
        }
        return true;
    }

    void paintEvent(QPaintEvent* /*event*/) override {
        const Theme theme = Theme::current();
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        if (set_.bars.empty()) {
            painter.setPen(theme.muted);
            painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap, emptyHint_);
            return;
        }
        constexpr int kGap = 10;
        const double pitch = rowOf(0).height();
        QFont fitting = font();
        fitting.setPixelSize(std::clamp(static_cast<int>(0.8 * pitch), 1, fontInfo().pixelSize()));
        painter.setFont(fitting);
        const QFontMetrics metrics(fitting);
        int nameWidth = 0;
        int amountWidth = 0;
        for (const DeviceBar& bar : set_.bars) {
            nameWidth = std::max(nameWidth, metrics.horizontalAdvance(bar.device) + 1);
            amountWidth = std::max(amountWidth, metrics.horizontalAdvance(bar.amount));
        }
        nameWidth = std::min(nameWidth, width() / 4);
        for (size_t i = 0; i < set_.bars.size(); ++i) {
            const DeviceBar& bar = set_.bars[i];
            const QRectF row = rowOf(i);
            painter.setPen(theme.text);
            painter.drawText(row, Qt::AlignVCenter,
                             metrics.elidedText(bar.device, Qt::ElideRight, nameWidth));
            painter.setPen(theme.muted);
            painter.drawText(row, Qt::AlignVCenter | Qt::AlignRight, bar.amount);
            paintBar(painter, row.adjusted(nameWidth + kGap, pitch / 5, -amountWidth - kGap, -pitch / 5),
                     bar);
        }
    }

private:
    QRectF rowOf(size_t index) const {
        const auto count = static_cast<double>(set_.bars.size());
        const double pitch = std::min(44.0, height() / count);
        return {0, (height() - pitch * count) / 2 + pitch * static_cast<double>(index),
                static_cast<double>(width()), pitch};
    }

    void paintBar(QPainter& painter, const QRectF& track, const DeviceBar& bar) const {
        const auto widthOf = [&](double size) {
            return track.width() * std::clamp(size / set_.fullScale, 0.0, 1.0);
        };
        QPainterPath outline;
        outline.addRoundedRect(track.left(), track.top(),
                               bar.capacity > 0 ? widthOf(bar.capacity) : track.width(), track.height(), 4,
                               4);
        painter.save();
        painter.setClipPath(outline);
        painter.fillRect(track, Theme::current().border);
        double left = track.left();
        for (const BarPart& part : bar.parts) {
            painter.fillRect(QRectF(left, track.top(), widthOf(part.size), track.height()), part.kind.colour);
            left += widthOf(part.size);
        }
        painter.restore();
    }

    QString emptyHint_;
    BarSet set_;
};

BarCard::BarCard(const QString& objectName, const QString& title, const QString& emptyHint)
    : Card(title), view_(new BarView(emptyHint)) {
    setNames(view_, objectName, title);
    body()->addWidget(view_, 1);
}

void BarCard::setBars(BarSet bars, int rowHeight) {
    if (rowHeight > 0) {
        view_->setFixedHeight(static_cast<int>(bars.bars.size()) * rowHeight);
    }
    std::vector<LegendEntry> legend;
    for (const DeviceBar& bar : bars.bars) {
        for (const BarPart& part : bar.parts) {
            if (std::ranges::count(legend, part.kind.text, &LegendEntry::text) == 0) {
                legend.push_back(part.kind);
            }
        }
    }
    setLegend(legend);
    view_->setBars(std::move(bars));
}

}  // namespace wavtune
