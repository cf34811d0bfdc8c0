#pragma once

#include <QTimer>

#include "core/commands/host/draft_calls.h"
#include "core/platform/devices/device_choice.h"
#include "core/platform/devices/nvml.h"
#include "ui/base/background_job.h"
#include "ui/state/chosen_host.h"
#include "ui/state/draft_options.h"

namespace wavtune {

/// Follows the chosen host's visible GPUs, and which of them the draft's `devices` selects.
class DeviceWatch : public QObject {
    Q_OBJECT

public:
    DeviceWatch(const DraftOptions& draft, const ChosenHost& host, std::string nvmlLibrary);

    /// The driver is asked only while this is on.
    void setWatching(bool isWatching);

    /// False until the driver's first answer.
    bool isKnown() const { return isKnown_; }
    const platform::GpuSurvey& survey() const { return machine_.gpus; }
    const commands::Machine& machine() const { return machine_; }
    /// Empty if there is a problem.
    const std::vector<platform::Device>& chosen() const { return chosen_; }
    const QString& problem() const { return problem_; }
    /// Whether `auto` has found GPUs, but none that is idle or has enough free memory.
    bool findsAllBusy() const;
    /// Whether the run is meant for GPUs, even if it must wait for them.
    bool wantsGpus() const;

signals:
    void changed();

private:
    void ask();
    void take(commands::Machine machine, const QString& failure);
    void choose();

    const DraftOptions& draft_;
    const ChosenHost& host_;
    std::string library_;
    std::shared_ptr<const platform::Nvml> nvml_;
    bool isWatching_ = false;
    bool isKnown_ = false;
    commands::Machine machine_;
    QString unreachable_;
    std::vector<platform::Device> chosen_;
    QString problem_;
    QTimer pause_;
    BackgroundJob asking_;
};

}  // namespace wavtune
