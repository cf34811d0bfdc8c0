#include "ui/pages/devices/plan_card.h"

#include "core/base/format.h"
#include "core/commands/draft/draft_plan.h"
#include "ui/base/theme.h"

namespace wavtune {
namespace {

constexpr int kPlanRowHeight = 26;

QString plannedBytes(int64_t bytes) {
    return QString::fromStdString(formatBytes(std::max<int64_t>(0, bytes)));
}

BarSet plannedBars(const std::vector<DevicePlan>& devices) {
    BarSet set;
    for (const DevicePlan& device : devices) {
        DeviceBar bar{device.label.c_str(),
                      PlanCard::tr("%1 of %2")
                          .arg(plannedBytes(device.peak + device.reserve), plannedBytes(device.limit)),
                      static_cast<double>(device.limit)};
        const auto add = [&bar](const QString& name, MemoryColour colour, int64_t bytes) {
            bar.parts.push_back(
                {{Theme::current().curve(colour), name}, static_cast<double>(bytes), plannedBytes(bytes)});
        };
        add(PlanCard::tr("weights"), kWeightsColour, device.weights);
        add(PlanCard::tr("gradients"), kGradientsColour, device.gradients);
        add(PlanCard::tr("optimizer"), kOptimizerColour, device.optimizer);
        add(PlanCard::tr("activations"), kActivationsColour, device.activations);
        add(PlanCard::tr("reserve"), kOverheadColour, device.reserve);
        set.fullScale = std::max(set.fullScale, bar.capacity);
        set.bars.push_back(std::move(bar));
    }
    return set;
}

}  // namespace

PlanCard::PlanCard(NewRun& newRun)
    : BarCard("planBars", tr("Memory"), {}),
      newRun_(newRun),
      verdict_(paragraphLabel("planVerdict")),

      reasons_(paragraphLabel("planReasons", "muted")) {
    body()->addWidget(verdict_);
    body()->addWidget(reasons_);
    connect(&newRun, &NewRun::changed, this, &PlanCard::refresh);
}

void PlanCard::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void PlanCard::refresh() {
    if (!isVisible() || newRun_.model().isBusy()) {
        return;
    }
    planning_.cancel();
    if (!newRun_.data().preview() || newRun_.devices().chosen().empty()) {
        displayOnly(tr("The plan shows once the data and the devices are settled."), "muted");
    } else if (newRun_.model().facts()->config.is_null()) {
        displayOnly(tr("The plan needs the model's size. Choose or download the model on the Model page."),
                    "muted");
    } else {
        planning_.start(
            [options = newRun_.options(), model = newRun_.model().facts(), clips = newRun_.data().preview(),
             devices = newRun_.devices().chosen()] { return planDraft(options, *model, *clips, devices); },
            [this](const MemoryPlan& plan) { display(plan); },
            [this](const QString& cause) { displayOnly(cause, "error"); });
    }
}

void PlanCard::display(const MemoryPlan& plan) {
    setBars(plannedBars(plan.devices), kPlanRowHeight);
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

    reasons_->show();
}

void PlanCard::displayOnly(const QString& words, const char* look) {
    setBars({}, kPlanRowHeight);
    setLook(verdict_, look);
    verdict_->setText(words);

    reasons_->hide();
}

}  // namespace wavtune
