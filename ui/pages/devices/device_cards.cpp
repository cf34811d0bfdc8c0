#include "ui/pages/devices/device_cards.h"

#include <QFormLayout>
#include <QLineEdit>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/format.h"
#include "core/commands/draft/draft_plan.h"
#include "core/config/value_syntax.h"
#include "core/launch/control/run_control.h"
#include "core/train/memory/run_time.h"
#include "ui/base/theme.h"
#include "ui/widgets/curve.h"
#include "ui/widgets/option_field.h"

namespace wavtune {
namespace {

constexpr int kPlanRowHeight = 26;

QString plannedBytes(int64_t bytes) {
    return QString::fromStdString(formatBytes(std::max<int64_t>(0, bytes)));
}

BarSet plannedBars(const std::vector<train::DevicePlan>& devices) {
    BarSet set;
    for (const train::DevicePlan& device : devices) {
        DeviceBar bar{shortDeviceName(device.label),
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

GpuCard::GpuCard(int position)
    : box_(new QCheckBox),
      state_(plainLabel(QString("gpuState%1").arg(position))),
      used_(thinBar(tr("Memory in use"))),
      memory_(new ElidedLabel(QString("gpuMemory%1").arg(position))),
      load_(new ElidedLabel(QString("gpuLoad%1").arg(position), "muted")),
      processes_(new ElidedLabel(QString("gpuProcesses%1").arg(position), "muted")) {
    box_->setObjectName(QString("gpu%1").arg(position));
    box_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    QFont bold = box_->font();
    bold.setBold(true);
    box_->setFont(bold);
    auto* top = new QHBoxLayout;
    top->addWidget(box_, 1);
    top->addWidget(state_);
    body()->addLayout(top);
    for (QWidget* widget : std::initializer_list<QWidget*>{used_, memory_, load_, processes_}) {
        body()->addWidget(widget);
    }
}

void GpuCard::display(const platform::Gpu& gpu, bool isChosen) {
    QString title = gpu.index == platform::kNoGpuIndex
                        ? QString::fromStdString(gpu.uuid)
                        : tr("GPU %1: %2").arg(gpu.index).arg(gpu.name.c_str());
    box_->setToolTip(plainToolTip(dotted({title, QString::fromStdString(gpu.uuid)})));
    box_->setText(title.replace('&', "&&"));
    box_->setChecked(isChosen);
    setLook(this, isChosen ? "chosenCard" : "card");
    const bool isIdle = gpu.occupant() == nullptr;
    state_->setText(isIdle ? tr("idle") : tr("busy"));
    setLook(state_, isIdle ? "good" : "bad");
    used_->setRange(0, std::max(1, static_cast<int>(gpu.totalBytes / kMiB)));
    used_->setValue(static_cast<int>((gpu.totalBytes - gpu.freeBytes) / kMiB));
    memory_->setText(
        gpu.totalBytes > 0
            ? tr("%1 free of %2").arg(formatBytes(gpu.freeBytes).c_str(), formatBytes(gpu.totalBytes).c_str())
            : tr("The driver does not tell its memory"));
    load_->setText(describeLoad(gpu));
    processes_->setText(describeProcesses(gpu));
    processes_->setToolTip(plainToolTip(processes_->text()));
}

QString GpuCard::describeLoad(const platform::Gpu& gpu) const {
    QStringList parts;
    if (gpu.loadPercent) {
        parts << tr("load %1 %").arg(*gpu.loadPercent);
    }
    if (gpu.celsius) {
        parts << tr("%1 °C").arg(*gpu.celsius);
    }
    if (gpu.watts) {
        parts << (gpu.wattLimit ? tr("%1 of %2 W").arg(qRound(*gpu.watts)).arg(qRound(*gpu.wattLimit))
                                : tr("%1 W").arg(qRound(*gpu.watts)));
    }
    return dotted(parts);
}

QString GpuCard::describeProcesses(const platform::Gpu& gpu) const {
    QStringList parts;
    for (const platform::GpuProcess& process : gpu.processes) {
        const QString name = process.name.empty() ? tr("process") : QString::fromStdString(process.name);
        parts << QString("%1 %2").arg(name, QString::number(process.pid)) +
                     (process.bytes ? QString(" (%1)").arg(formatBytes(*process.bytes).c_str()) : "");
    }
    return !parts.isEmpty()    ? parts.join(", ")
           : gpu.drivesDisplay ? tr("Drives a display")
                               : tr("No other process");
}

PlanCard::PlanCard(NewRun& newRun)
    : BarCard("planBars", tr("Memory"), {}),
      newRun_(newRun),
      assumed_(new Steady<QComboBox>),
      verdict_(paragraphLabel("planVerdict")),

      reasons_(paragraphLabel("planReasons", "muted")) {
    body()->addWidget(verdict_);
    body()->addWidget(reasons_);
    setNames(assumed_, "assumedGpus", tr("GPUs to plan for"));
    assumed_->setEditable(true);
    assumed_->setInsertPolicy(QComboBox::NoInsert);
    assumed_->addItems({{}, "1x8GiB", "1x16GiB", "1x24GiB", "2x24GiB", "4x24GiB", "1x80GiB", "8x80GiB"});
    assumed_->lineEdit()->setPlaceholderText(tr("The chosen devices"));
    assumed_->setToolTip(
        tr("See whether the run would fit GPUs that are not here. This changes nothing in the run."));
    auto* row = new QHBoxLayout;
    row->addWidget(plainLabel({}, "muted", tr("Plan for")));
    row->addWidget(assumed_, 1);
    body()->insertLayout(1, row);
    connect(assumed_, &QComboBox::editTextChanged, this, &PlanCard::refresh);
    connect(&newRun, &NewRun::changed, this, &PlanCard::refresh);
}

void PlanCard::setDetailed(bool isDetailed) {
    isDetailed_ = isDetailed;
    refresh();
}

void PlanCard::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void PlanCard::refresh() {
    if (!isVisible() || newRun_.model().isBusy()) {
        return;
    }
    planning_.cancel();
    const std::string assumed = assumed_->currentText().trimmed().toStdString();
    if (!newRun_.data().preview() || newRun_.devices().chosen().empty()) {
        displayOnly(tr("The plan shows once the data and the devices are settled."), "muted");
    } else if (newRun_.model().facts()->config.is_null()) {
        displayOnly(tr("The plan needs the model's size. Choose or download the model on the Model page."),
                    "muted");
    } else if (assumed.empty() && launch::goesToSlurm(newRun_.options())) {
        displayOnly(
            tr("Slurm chooses the GPUs. To see whether the run will fit, say above what they are like."),
            "muted");
    } else {
        std::optional<train::Hardware> hardware;
        try {
            hardware = assumed.empty() ? hardware : train::assumedHardware(config::parseGpuSizes(assumed));
        } catch (const InputError&) {
            displayOnly(tr("Write the GPUs as in 4x16GiB, or 24GiB,16GiB."), "muted");
            return;
        }
        planning_.start(
            newRun_.planner(hardware), [this](const train::MemoryPlan& plan) { display(plan); },
            [this](const QString& cause) { displayOnly(withControlsNamed(cause), "error"); });
    }
}

void PlanCard::display(const train::MemoryPlan& plan) {
    setBars(plannedBars(plan.devices), kPlanRowHeight);
    setLook(verdict_, plan.fits ? "" : "error");
    verdict_->setText(!plan.fits    ? tr("It does not fit. %1").arg(withControlsNamed(plan.shortfall.c_str()))
                      : isDetailed_ ? tr("It fits: %1.").arg(train::summarise(plan.settings).c_str())
                                    : tr("It fits."));
    QStringList reasons;
    std::vector<std::string> sentences = plan.time ? train::describe(*plan.time) : std::vector<std::string>();
    if (isDetailed_) {
        std::ranges::copy(plan.reasons, std::back_inserter(sentences));
    }
    for (const std::string& reason : sentences) {
        reasons << "• " + withControlsNamed(QString::fromStdString(reason));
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

ClusterCard::ClusterCard(NewRun& newRun) {
    constexpr int kUsualMinutes = 240;
    setObjectName("clusterCard");
    auto* submits =
        new QCheckBox(tr("Submit the run to Slurm. It saves and requeues itself before the time limit."));
    submits->setObjectName("submitsToSlurm");
    submits->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* fields = new QWidget;
    auto* form = marginlessLayout<QFormLayout>(fields, /*spacing=*/6);
    for (const auto& [option, title] : {std::pair("slurm_partition", tr("Partition")),
                                        {"slurm_gpus", tr("GPUs")},
                                        {"slurm_minutes", tr("Time limit")},
                                        {"slurm_cpus", tr("CPU cores")},
                                        {"slurm_memory", tr("Memory")},
                                        {"slurm_account", tr("Account")}}) {
        form->addRow(plainLabel({}, "", title), new OptionField(newRun.draft(), config::requireOption(option),
                                                                QString("cluster_") + option));
    }
    body()->addWidget(submits);
    body()->addWidget(fields);
    hide();
    connect(submits, &QCheckBox::clicked, this,
            [&newRun](bool isOn) { newRun.draft().set("slurm_minutes", isOn ? kUsualMinutes : 0); });
    connect(&newRun, &NewRun::changed, this, [this, &newRun, submits, fields] {
        const bool isOn = launch::goesToSlurm(newRun.options());
        submits->setChecked(isOn);
        fields->setVisible(isOn);
        setVisible(isOn || newRun.devices().machine().hasSlurm);
    });
}

}  // namespace wavtune
