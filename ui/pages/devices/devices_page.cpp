#include "ui/pages/devices/devices_page.h"

#include <fmt/format.h>

#include "core/base/format.h"
#include "core/config/settings.h"
#include "ui/pages/devices/device_cards.h"
#include "ui/widgets/controls.h"

namespace wavtune {

DevicesPage::DevicesPage(NewRun& newRun)
    : newRun_(newRun),
      automatic_(new ChoiceButton(
          "autoDevices", {}, tr("Automatic"),
          tr("Every idle GPU, or else the one with the most free memory. With no GPU, the CPU."))),
      cpu_(new ChoiceButton("cpuDevices", {}, tr("CPU"),
                            tr("Much slower than a GPU, but the quick start needs no more."))),
      cpuRanks_(new Steady<QSpinBox>),
      problem_(paragraphLabel("devicesProblem", "alert")),
      noGpu_(paragraphLabel("noGpu", "muted")),
      gpuGrid_(new QGridLayout),
      perUpdate_(paragraphLabel("clipsPerUpdate")),
      updates_(paragraphLabel("totalUpdates")) {
    setObjectName("devicesPage");
    setFocusProxy(automatic_);
    noGpu_->setMargin(10);
    gpuGrid_->setSpacing(10);
    gpuGrid_->setColumnStretch(0, 1);
    gpuGrid_->setColumnStretch(1, 1);
    auto* choices = new QVBoxLayout;
    choices->addWidget(problem_);
    choices->addWidget(new ClusterCard(newRun));
    choices->addWidget(automatic_);
    choices->addWidget(noGpu_);
    choices->addLayout(gpuGrid_);
    choices->addLayout(makeCpuRow());
    choices->addStretch();

    auto* outcome = new QVBoxLayout;
    outcome->addWidget(makeUpdateCard());
    auto* plan = new PlanCard(newRun);
    auto* detailed = new QCheckBox(tr("Show ranks, sharding and other details"));
    detailed->setObjectName("deviceDetails");
    cpuRanks_->hide();
    connect(detailed, &QCheckBox::toggled, plan, &PlanCard::setDetailed);
    connect(detailed, &QCheckBox::toggled, cpuRanks_, &QWidget::setVisible);
    outcome->addWidget(plan);
    outcome->addWidget(detailed);
    outcome->addStretch(1);
    auto* layout = marginlessLayout<QHBoxLayout>(this, /*spacing=*/10);
    layout->addWidget(scrollPage(choices, tr("Devices")), 5);
    layout->addWidget(scrollPage(outcome, tr("The run on these devices")), 4);
    connect(automatic_, &QPushButton::clicked, this, &DevicesPage::chooseAutomatically);
    connect(&newRun, &NewRun::changed, this, &DevicesPage::refresh);
    refresh();
}

QHBoxLayout* DevicesPage::makeCpuRow() {
    setNames(cpuRanks_, "cpuRanks", tr("CPU ranks"));
    cpuRanks_->setPrefix(tr("Ranks: "));
    cpuRanks_->setRange(1, platform::kMaxCpuRanks);
    cpuRanks_->setKeyboardTracking(false);
    connect(cpu_, &QPushButton::clicked, this, [this] { chooseCpuRanks(cpuRanks_->value()); });
    connect(cpuRanks_, &QSpinBox::valueChanged, this, &DevicesPage::chooseCpuRanks);
    auto* row = new QHBoxLayout;
    row->addWidget(cpu_, 1);
    row->addWidget(cpuRanks_);
    return row;
}

QWidget* DevicesPage::makeUpdateCard() {
    auto* card = new Card(tr("Updates"));
    QLabel* promise =
        paragraphLabel({}, "muted", tr("More devices share the same updates. Only the speed changes."));
    for (QLabel* label : {perUpdate_, updates_, promise}) {
        card->body()->addWidget(label);
    }
    return card;
}

void DevicesPage::chooseAutomatically() {
    NoteTaker silent;
    newRun_.chooseDevices("auto",
                          std::ssize(platform::chooseDevices("auto", newRun_.devices().survey(), silent)));
}

void DevicesPage::chooseTickedGpus() {
    std::vector<size_t> positions;
    for (size_t position = 0; position < gpus_.size(); ++position) {
        if (gpus_[position]->box()->isChecked()) {
            positions.push_back(position);
        }
    }
    if (positions.empty()) {
        chooseCpuRanks(cpuRanks_->value());
    } else {
        newRun_.chooseDevices(fmt::format("{}", fmt::join(positions, ",")), std::ssize(positions));
    }
}

void DevicesPage::chooseCpuRanks(int worldSize) {
    newRun_.chooseDevices(worldSize == 1 ? "cpu" : fmt::format("cpu:{}", worldSize), worldSize);
}

void DevicesPage::refresh() {
    const DeviceWatch& devices = newRun_.devices();
    const std::string request = newRun_.options().text("devices");
    automatic_->setChecked(request == "auto");
    cpu_->setChecked(request.starts_with("cpu"));
    const bool usesCpu = !devices.chosen().empty() && !devices.chosen().front().isGpu();
    automatic_->setRemark(
        request != "auto" || devices.chosen().empty() ? QString()
        : usesCpu ? (devices.findsAllBusy() ? tr("now all are busy") : tr("now the CPU"))
                  : tr("now %1 of %2 GPUs").arg(devices.chosen().size()).arg(devices.survey().gpus.size()));
    if (const int worldSize = static_cast<int>(devices.chosen().size());
        usesCpu && worldSize != cpuRanks_->value()) {
        const QSignalBlocker quiet(cpuRanks_);
        cpuRanks_->setValue(worldSize);
    }
    showIfAny(problem_, withControlsNamed(devices.problem()));
    showGpus();
    showUpdateSize();
}

void DevicesPage::showGpus() {
    const DeviceWatch& devices = newRun_.devices();
    const std::vector<platform::Gpu>& gpus = devices.survey().gpus;
    noGpu_->setText(devices.isKnown()
                        ? tr("There is no GPU to use: %1.").arg(devices.survey().whyNone.c_str())
                        : tr("Looking for GPUs…"));
    noGpu_->setVisible(gpus.empty());
    for (; gpus_.size() > gpus.size(); gpus_.pop_back()) {
        delete gpus_.back();
    }
    while (gpus_.size() < gpus.size()) {
        const int position = static_cast<int>(gpus_.size());
        auto* card = new GpuCard(position);
        gpuGrid_->addWidget(card, position / 2, position % 2);
        setTabOrder(gpus_.empty() ? static_cast<QWidget*>(automatic_) : gpus_.back()->box(), card->box());
        connect(card->box(), &QCheckBox::clicked, this, &DevicesPage::chooseTickedGpus);
        gpus_.push_back(card);
    }
    for (size_t position = 0; position < gpus.size(); ++position) {
        const platform::Gpu& gpu = gpus[position];
        gpus_[position]->display(gpu,
                                 std::ranges::count(devices.chosen(), gpu.uuid, &platform::Device::uuid) > 0);
    }
}

void DevicesPage::showUpdateSize() {
    const std::optional<commands::UpdateSize> size = newRun_.updateSize();
    updates_->setVisible(size.has_value());
    if (!size) {
        perUpdate_->setText(tr("Their size and number show once the data and the devices are settled."));
        return;
    }
    const QString clips = QString("%L1").arg(qRound64(size->clips));
    const QString seconds = QString::fromStdString(formatDuration(size->seconds));
    perUpdate_->setText(!config::RunSettings(newRun_.options()).batch.clipsPerDevice
                            ? tr("Clips per update: about %1, with %2 of speech").arg(clips, seconds)
                            : tr("Clips per update: %1, with about %2 of speech").arg(clips, seconds));
    updates_->setText(
        tr("Updates in all: %L1, or %L2 epochs").arg(size->updates).arg(size->epochs, 0, 'f', 1));
}

}  // namespace wavtune
