#include "ui/monitor/memory_bars.h"

#include <algorithm>
#include <array>

#include <QPainter>
#include <QPainterPath>

#include "core/base/wording.h"
#include "ui/base/theme.h"
#include "ui/monitor/run_curves.h"

namespace wavtune {
namespace {

struct MemoryPart {
    const char* name;
    int64_t MemoryEvent::*bytes;
    size_t colour;
};

constexpr std::array<MemoryPart, 4> kMemoryParts = {{
    {QT_TRANSLATE_NOOP("wavtune::MemoryBars", "weights"), &MemoryEvent::weights, 7},
    {QT_TRANSLATE_NOOP("wavtune::MemoryBars", "gradients"), &MemoryEvent::gradients, 2},
    {QT_TRANSLATE_NOOP("wavtune::MemoryBars", "optimizer"), &MemoryEvent::optimizer, 3},
    {QT_TRANSLATE_NOOP("wavtune::MemoryBars", "activations"), &MemoryEvent::activations, 5},
}};

}  // namespace

MemoryBars::MemoryBars() {
    setObjectName("memoryBars");
    setAccessibleName(tr("Memory of each device in the newest step"));
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void MemoryBars::setHistory(const RunHistory& history) {
    bars_.clear();
    fullScale_ = 1;
    QStringList spoken;
    for (size_t rank = 0; rank < history.memory().size(); ++rank) {
        const std::vector<MemoryEvent>& events = history.memory()[rank];
        if (events.empty()) {
            continue;
        }
        const MemoryEvent& now = events.back();
        QString amount = QString::fromStdString(formatBytes(now.peak));
        if (now.limit > 0) {
            amount = tr("%1 of %2").arg(amount, QString::fromStdString(formatBytes(now.limit)));
        }
        bars_.push_back({QString::fromStdString(history.start().devices[rank]), amount, now});
        spoken << bars_.back().device + ": " + amount;
        // The run's highest peak, not the newest, keeps the scale still.
        const int64_t highest = std::ranges::max(events, {}, &MemoryEvent::peak).peak;
        fullScale_ = std::max({fullScale_, highest, limitFitsScale(now.limit, highest) ? now.limit : 0});
    }
    setAccessibleDescription(spoken.join("; "));
    update();
}

std::vector<LegendEntry> MemoryBars::legend() const {
    std::vector<LegendEntry> entries;
    if (!bars_.empty()) {
        const Theme theme = Theme::current();
        for (const MemoryPart& part : kMemoryParts) {
            entries.push_back({theme.curve(part.colour), tr(part.name)});
        }
    }
    return entries;
}

void MemoryBars::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme = Theme::current();
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    if (bars_.empty()) {
        painter.setPen(theme.muted);
        painter.drawText(rect(), Qt::AlignCenter, tr("Each device gets a bar with the first step."));
        return;
    }
    constexpr int kGap = 10;
    const QFontMetrics metrics = fontMetrics();
    int nameWidth = 0;
    int amountWidth = 0;
    for (const Bar& bar : bars_) {
        nameWidth = std::max(nameWidth, metrics.horizontalAdvance(bar.device) + 1);
        amountWidth = std::max(amountWidth, metrics.horizontalAdvance(bar.amount));
    }
    nameWidth = std::min(nameWidth, width() / 3);
    const auto count = static_cast<double>(bars_.size());
    const double pitch = std::min(44.0, height() / count);
    QRectF row(0, (height() - pitch * count) / 2, width(), pitch);
    for (const Bar& bar : bars_) {
        painter.setPen(theme.text);
        painter.drawText(row, Qt::AlignVCenter, metrics.elidedText(bar.device, Qt::ElideRight, nameWidth));
        painter.setPen(theme.muted);
        painter.drawText(row, Qt::AlignVCenter | Qt::AlignRight, bar.amount);
        paintBar(painter, row.adjusted(nameWidth + kGap, pitch / 5, -amountWidth - kGap, -pitch / 5),
                 bar.memory);
        row.translate(0, pitch);
    }
}

void MemoryBars::paintBar(QPainter& painter, const QRectF& track, const MemoryEvent& memory) const {
    const Theme theme = Theme::current();
    const auto widthOf = [&](int64_t bytes) {
        return track.width() *
               std::clamp(static_cast<double>(bytes) / static_cast<double>(fullScale_), 0.0, 1.0);
    };
    QPainterPath outline;
    outline.addRoundedRect(track.left(), track.top(),
                           memory.limit > 0 ? widthOf(memory.limit) : track.width(), track.height(), 4, 4);
    painter.save();
    painter.setClipPath(outline);
    painter.fillRect(track, theme.border);
    double left = track.left();
    for (const MemoryPart& part : kMemoryParts) {
        const double span = widthOf(memory.*part.bytes);
        painter.fillRect(QRectF(left, track.top(), span, track.height()), theme.curve(part.colour));
        left += span;
    }
    painter.restore();
}

}  // namespace wavtune
