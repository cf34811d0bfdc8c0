#include "ui/pages/devices/gpu_card.h"

#include "core/base/files.h"
#include "core/base/format.h"
#include "core/platform/devices/device_choice.h"

namespace wavtune {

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

void GpuCard::display(const Gpu& gpu, bool isChosen) {
    QString title = gpu.index == kNoGpuIndex ? QString::fromStdString(gpu.uuid)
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

QString GpuCard::describeLoad(const Gpu& gpu) const {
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

QString GpuCard::describeProcesses(const Gpu& gpu) const {
    QStringList parts;
    for (const GpuProcess& process : gpu.processes) {
        const QString name = process.name.empty() ? tr("process") : QString::fromStdString(process.name);
        parts << QString("%1 %2").arg(name, QString::number(process.pid)) +
                     (process.bytes ? QString(" (%1)").arg(formatBytes(*process.bytes).c_str()) : "");
    }
    return !parts.isEmpty()    ? parts.join(", ")
           : gpu.drivesDisplay ? tr("Drives a display")
                               : tr("No other process");
}

}  // namespace wavtune
