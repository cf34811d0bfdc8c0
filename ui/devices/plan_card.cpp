#include "ui/devices/plan_card.h"

#include <QPainter>

#include "core/base/wording.h"
#include "core/setup/draft_plan.h"
#include "ui/base/theme.h"

namespace wavtune {
namespace {

struct PlanPart {
    int64_t DevicePlan::*bytes;
    QString title;
    size_t curve;  ///< which of the theme's colours; the same as on the Monitor page
};

std::vector<PlanPart> planParts() {
    return {{&DevicePlan::weights, PlanCard::tr("weights"), 0},
            {&DevicePlan::gradients, PlanCard::tr("gradients"), 2},
            {&DevicePlan::optimizer, PlanCard::tr("optimizer"), 3},
            {&DevicePlan::activations, PlanCard::tr("activations"), 5},
            {&DevicePlan::reserve, PlanCard::tr("reserve"), 7}};
}

QString plannedBytes(int64_t bytes) {
    return QString::fromStdString(formatBytes(std::max<int64_t>(0, bytes)));
}

QString plannedTotal(const DevicePlan& device) {
    return PlanCard::tr("%1 of %2")
        .arg(plannedBytes(device.peak + device.reserve), plannedBytes(device.limit));
}

}  // namespace

/// A stacked bar per device on one scale, each with a tick at its limit.
class PlanBars : public QWidget {
public:
    void display(const std::vector<DevicePlan>& devices) {
        devices_ = devices;
        QStringList lines;
        QString tip;
        for (const DevicePlan& device : devices_) {
            QStringList parts;
            for (const PlanPart& part : planParts()) {
                parts << part.title + ' ' + plannedBytes(device.*part.bytes);
            }
            lines << QString("%1: %2 (%3)").arg(device.label.c_str(), plannedTotal(device), parts.join(", "));
            tip += plainToolTip(lines.back());
        }
        setAccessibleDescription(lines.join('\n'));
        setToolTip(tip);
        setFixedHeight(static_cast<int>(devices_.size()) * rowHeight());
        update();
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        const Theme theme = Theme::current();
        int64_t most = 1;
        for (const DevicePlan& device : devices_) {
            most = std::max({most, device.limit, device.peak + device.reserve});
        }
        const auto pixels = [&](int64_t bytes) {
            return (width() - 2) * static_cast<double>(std::max<int64_t>(0, bytes)) /
                   static_cast<double>(most);
        };
        QPainter painter(this);
        QRect line(0, 0, width(), fontMetrics().height());
        for (const DevicePlan& device : devices_) {
            const QString total = plannedTotal(device);
            painter.setPen(theme.text);
            painter.drawText(
                line, Qt::AlignLeading,
                fontMetrics().elidedText(device.label.c_str(), Qt::ElideRight,
                                         width() - fontMetrics().horizontalAdvance(total + "  ")));
            painter.setPen(device.excess() > 0 ? theme.error : theme.muted);
            painter.drawText(line, Qt::AlignTrailing, total);
            QRectF bar(0, line.bottom() + 4, pixels(device.limit), kBarHeight);
            const QRectF tick(bar.right(), bar.top() - 2, 2, kBarHeight + 4);
            painter.fillRect(bar, theme.border);
            for (const PlanPart& part : planParts()) {
                bar.setWidth(pixels(device.*part.bytes));
                painter.fillRect(bar, theme.curve(part.curve));
                bar.moveLeft(bar.right());
            }
            painter.fillRect(tick, theme.text);
            line.translate(0, rowHeight());
        }
    }

private:
    static constexpr int kBarHeight = 10;

    int rowHeight() const { return fontMetrics().height() + kBarHeight + 9; }

    std::vector<DevicePlan> devices_;
};

PlanCard::PlanCard(RunSetup& setup)
    : Card(tr("Memory")),
      setup_(setup),
      verdict_(paragraphLabel("planVerdict")),
      bars_(new PlanBars),
      reasons_(paragraphLabel("planReasons", "muted")) {
    bars_->setObjectName("planBars");
    bars_->setAccessibleName(tr("Planned memory per device"));
    body()->addWidget(bars_);
    body()->addWidget(verdict_);
    body()->addWidget(reasons_);
    connect(&setup, &RunSetup::changed, this, &PlanCard::refresh);
}

void PlanCard::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void PlanCard::refresh() {
    if (!isVisible() || setup_.model().isBusy()) {
        return;
    }
    planning_.cancel();
    if (!setup_.data().preview() || setup_.devices().chosen().empty()) {
        displayOnly(tr("The plan shows once the data and the devices are settled."), "muted");
    } else if (setup_.model().facts()->config.is_null()) {
        displayOnly(tr("The plan needs the model's size. Choose or download the model on the Model page."),
                    "muted");
    } else {
        planning_.start(
            [options = setup_.options(), model = setup_.model().facts(), clips = setup_.data().preview(),
             devices = setup_.devices().chosen()] { return planDraft(options, *model, *clips, devices); },
            [this](const Plan& plan) { display(plan); },
            [this](const QString& cause) { displayOnly(cause, "error"); });
    }
}

void PlanCard::display(const Plan& plan) {
    std::vector<LegendEntry> legend;
    for (const PlanPart& part : planParts()) {
        legend.push_back({Theme::current().curve(part.curve), part.title});
    }
    setLegend(legend);
    bars_->display(plan.devices);
    setLook(verdict_, plan.fits ? "" : "error");
    verdict_->setText(plan.fits ? tr("It fits: %1.").arg(summarise(plan.settings).c_str())
                                : tr("It does not fit. %1").arg(plan.shortfall.c_str()));
    QStringList reasons;
    for (const std::string& reason : plan.reasons) {
        reasons << "• " + QString::fromStdString(reason);
    }
    reasons << "• " + tr("It needs %1 of host memory, and %2 of disk.")
                          .arg(plannedBytes(plan.hostBytes),
                               plannedBytes(plan.outputBytes + plan.offloadFileBytes));
    reasons_->setText(reasons.join('\n'));
    bars_->show();
    reasons_->show();
}

void PlanCard::displayOnly(const QString& words, const char* look) {
    setLegend({});
    setLook(verdict_, look);
    verdict_->setText(words);
    bars_->hide();
    reasons_->hide();
}

}  // namespace wavtune
