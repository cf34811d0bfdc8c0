#include "ui/state/device_watch.h"

#include "core/base/error.h"
#include "core/launch/control/run_control.h"
#include "core/platform/slurm/slurm.h"

namespace wavtune {

DeviceWatch::DeviceWatch(const DraftOptions& draft, const ChosenHost& host, std::string nvmlLibrary)
    : draft_(draft), host_(host), library_(std::move(nvmlLibrary)) {
    connect(&host, &ChosenHost::changed, this, [this] {
        asking_.cancel();
        isKnown_ = false;
        machine_ = {};
        chosen_.clear();
        problem_.clear();
        ask();
        emit changed();
    });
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
    return !launch::goesToSlurm(draft_.options()) && wantsGpus() && !chosen_.empty() &&
           !chosen_.front().isGpu();
}

bool DeviceWatch::wantsGpus() const {
    if (launch::goesToSlurm(draft_.options())) {
        return draft_.options().integer("slurm_gpus") > 0;
    }
    return !survey().gpus.empty() && !platform::requestsCpu(draft_.options().text("devices"));
}

void DeviceWatch::ask() {
    if (!isWatching_ || asking_.isRunning()) {
        return;
    }
    if (!host_.host().isLocal()) {
        asking_.start([host = host_.host()] { return host.call(commands::kSurveyMachine); },
                      [this](commands::Machine machine) { take(std::move(machine), {}); },
                      [this](const QString& cause) {
                          take({.gpus = {.whyNone = "the server does not answer"}}, cause);
                      });
        return;
    }
    asking_.start(
        [open = nvml_, library = library_] {
            const auto nvml = open ? open : std::make_shared<const platform::Nvml>(library);
            return std::pair(nvml, commands::Machine{platform::keepVisibleGpus(nvml->survey()),
                                                     train::HostResources::here(), platform::hasSlurm()});
        },
        [this](std::pair<std::shared_ptr<const platform::Nvml>, commands::Machine> answer) {
            nvml_ = answer.first;
            take(std::move(answer.second), {});
        },
        [this](const QString& cause) { take({.gpus = {.whyNone = cause.toStdString()}}, {}); });
}

void DeviceWatch::take(commands::Machine machine, const QString& failure) {
    // A server that is out of reach for a moment must not change the advice.
    if (failure.isEmpty() || !isKnown_) {
        machine_ = std::move(machine);
    }
    unreachable_ = failure;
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
        chosen_ = platform::chooseDevices(draft_.options().text("devices"), survey(), shownOnTheCards);
        problem_ = unreachable_;
    } catch (const InputError& error) {
        chosen_.clear();
        problem_ = error.what();
    }
    emit changed();
}

}  // namespace wavtune
