#include "ui/state/device_watch.h"

#include "core/base/error.h"

namespace wavtune {

DeviceWatch::DeviceWatch(const DraftOptions& draft, std::string nvmlLibrary)
    : draft_(draft), library_(std::move(nvmlLibrary)) {
    pause_.setSingleShot(true);
    pause_.setInterval(std::chrono::seconds(2));
    connect(&pause_, &QTimer::timeout, this, &DeviceWatch::ask);
    connect(&draft, &DraftOptions::changed, this, &DeviceWatch::choose);
}

void DeviceWatch::setWatching(bool isWatching) {
    if (std::exchange(isWatching_, isWatching) != isWatching) {
        ask();
    }
}

bool DeviceWatch::findsAllBusy() const {
    return wantsGpus() && !chosen_.empty() && !chosen_.front().isGpu();
}

bool DeviceWatch::wantsGpus() const {
    return !survey_.gpus.empty() && !platform::requestsCpu(draft_.options().text("devices"));
}

void DeviceWatch::ask() {
    if (!isWatching_ || asking_.isRunning()) {
        return;
    }
    asking_.start(
        [open = nvml_, library = library_] {
            const auto nvml = open ? open : std::make_shared<const platform::Nvml>(library);
            return std::pair(nvml, platform::keepVisibleGpus(nvml->survey()));
        },
        [this](std::pair<std::shared_ptr<const platform::Nvml>, platform::GpuSurvey> answer) {
            nvml_ = answer.first;
            take(std::move(answer.second));
        },
        [this](const QString& cause) { take({.whyNone = cause.toStdString()}); });
}

void DeviceWatch::take(platform::GpuSurvey survey) {
    survey_ = std::move(survey);
    isKnown_ = true;
    pause_.start();
    choose();
}

void DeviceWatch::choose() {
    if (!isKnown_) {
        return;
    }
    try {
        SilentReporter shownOnTheCards;
        chosen_ = platform::chooseDevices(draft_.options().text("devices"), survey_, shownOnTheCards);
        problem_.clear();
    } catch (const InputError& error) {
        chosen_.clear();
        problem_ = error.what();
    }
    emit changed();
}

}  // namespace wavtune
