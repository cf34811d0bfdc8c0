#include "ui/pages/transcribe/record_bar.h"

#include <cmath>

#include "core/eval/archive/archive.h"
#include "ui/base/icons.h"
#include "ui/base/theme.h"

namespace wavtune {
namespace {

constexpr int kLevelRangeDecibels = 60;

}  // namespace

RecordBar::RecordBar(Microphone& microphone)
    : microphone_(microphone),
      record_(namedButton("recordButton", {})),
      device_(new QComboBox),
      time_(plainLabel("recordTime", "error")),
      level_(thinBar(tr("Loudness"))) {
    record_->setIcon(glyphIcon(Glyph::Microphone, &Theme::error));
    record_->setToolTip(tr("Record from the microphone, or stop (Ctrl+R)"));
    record_->setMinimumWidth(fontMetrics().horizontalAdvance(tr("Record")) + 60);
    setNames(device_, "inputDevice", tr("Microphone"));
    device_->setToolTip(device_->accessibleName());
    device_->setFixedWidth(fontMetrics().height() * 11);
    level_->setObjectName("inputLevel");
    level_->setRange(0, kLevelRangeDecibels);
    level_->setFixedWidth(fontMetrics().height() * 8);

    auto* row = marginlessLayout<QHBoxLayout>(this);
    row->addWidget(record_);
    row->addWidget(device_);
    row->addWidget(level_);
    row->addWidget(time_);

    connect(record_, &QPushButton::clicked, this, &RecordBar::toggleRecording);
    connect(device_, &QComboBox::activated, this, [this](int chosen) {
        if (chosen == device_->count() - 1) {
            device_->setCurrentIndex(0);
            microphone_.lookForDevices();
        }
    });
    connect(&microphone, &Microphone::changed, this, &RecordBar::showMicrophone);
    connect(&microphone, &Microphone::devicesFound, this, &RecordBar::listDevices);
    listDevices({});
    showMicrophone();
}

void RecordBar::toggleRecording() {
    if (microphone_.isRecording()) {
        microphone_.stop();
    } else {
        microphone_.start(eval::recordingsFolder(), device_->currentData().toString());
    }
}

void RecordBar::showEvent(QShowEvent* /*event*/) {
    if (!microphone_.isRecording()) {
        microphone_.lookForDevices();
    }
}

void RecordBar::showMicrophone() {
    const bool isOn = microphone_.isRecording();
    record_->setText(isOn ? tr("Stop") : tr("Record"));
    device_->setVisible(!isOn);
    level_->setVisible(isOn);
    time_->setVisible(isOn);
    time_->setText(clockText(microphone_.seconds()));
    const double decibels = 20 * std::log10(std::clamp(microphone_.level(), 1e-3F, 1.0F));
    level_->setValue(std::max(0, kLevelRangeDecibels + qRound(decibels)));
}

void RecordBar::listDevices(const QStringList& names) {
    const QVariant chosen = device_->currentData();
    device_->clear();
    device_->addItem(names.isEmpty() ? tr("No microphone") : tr("Default microphone"));
    for (const QString& name : names) {
        device_->addItem(name, name);
    }
    device_->addItem(tr("Look for devices"));
    device_->setCurrentIndex(static_cast<int>(names.indexOf(chosen.toString())) + 1);
}

}  // namespace wavtune
